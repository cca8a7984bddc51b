"""Drives the engine through python-chess, and compares its rules with python-chess's own."""
import random
import subprocess
import sys

import chess
import chess.engine
import chess.pgn


def random_game(rng, chess960):
    board = chess.Board.from_chess960_pos(rng.randrange(960)) if chess960 else chess.Board()
    for _ in range(rng.randrange(200)):
        if board.is_game_over():
            break
        board.push(rng.choice(list(board.legal_moves)))
    return board


def check_rules(net):
    rng = random.Random(1)
    boards = [random_game(rng, number % 2 == 1) for number in range(200)]
    commands = "".join(
        f"position fen {b.root().fen()} moves {' '.join(m.uci() for m in b.move_stack)}\n"
        "d\ngo perft 1\n"
        for b in boards
    )
    answers = subprocess.run(
        ["plykiln-engine", "--net", net], input=commands, capture_output=True, text=True, check=True
    ).stdout.splitlines()
    fens = [line.removeprefix("Fen: ") for line in answers if line.startswith("Fen: ")]
    counts = [int(line.split()[-1]) for line in answers if line.startswith("Nodes searched")]
    assert fens == [b.fen() for b in boards]
    assert counts == [b.legal_moves.count() for b in boards]


def check_client(net):
    """python-chess raises on an illegal move, and leaves out a line that it cannot read."""
    with chess.engine.SimpleEngine.popen_uci(
        ["plykiln-engine", "--net", net], timeout=60
    ) as engine:
        for search in ["policy", "beam", "puct", "alphabeta"]:
            engine.configure({"Search": search, "UCI_ShowWDL": True, "Hash": 4})
            board = chess.Board.from_chess960_pos(77)
            while board.ply() < 20 and not board.is_game_over():
                limit = chess.engine.Limit(nodes=100)
                board.push(engine.play(board, limit, ponder=True).move)
            lines = engine.analyse(chess.Board(), chess.engine.Limit(nodes=300), multipv=3)
            assert len({line["pv"][0] for line in lines}) == 3
            assert all(line["wdl"].white().total() == 1000 for line in lines)


def check_selfplay(path):
    games = 0
    with open(path) as file:
        text = file.read().split()
        file.seek(0)
        while game := chess.pgn.read_game(file):
            assert not game.errors
            end = game.end().board()
            ended = end.is_game_over() or end.is_repetition() or end.is_fifty_moves()
            assert game.headers["Result"] == (end.result(claim_draw=True) if ended else "*")
            assert all(node.san() in text for node in game.mainline())
            games += 1
    assert games > 0


{"rules": check_rules, "client": check_client, "selfplay": check_selfplay}[sys.argv[1]](sys.argv[2])
