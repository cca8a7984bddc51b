"""Makes data/sample.pgn.zst: Stockfish against itself at several UCI_Elo levels, with evals.

    python3 scripts/make_sample.py | zstd -19 -o data/sample.pgn.zst

The layout is that of a Lichess export. The ratings are the UCI_Elo settings, not measured
strengths, which are lower at this depth. The evals come from a second Stockfish at full strength,
as the weakened one's scores are wild. Stockfish seeds its deliberate mistakes from the clock, so
every run gives other games. Needs python-chess.
"""

from __future__ import annotations

import argparse
import random
from datetime import datetime, timezone

import chess
from stockfish_process import Line, Stockfish

LEVELS = (1350, 1600, 1850, 2100, 2350, 2600, 2850)
PLAY_DEPTH = 2
EVAL_DEPTH = 4
MAX_PLIES = 200


def eval_comment(line: Line, mover: chess.Color) -> str:
    """Writes a score as Lichess does: in pawns or moves to mate, from White's side."""
    value = line.value if mover == chess.WHITE else -line.value
    return f" {{ [%eval #{value}] }}" if line.is_mate else f" {{ [%eval {value / 100}] }}"


def play(engine: Stockfish, judge: Stockfish, elo: dict[chess.Color, int]) -> tuple[str, str]:
    """Returns one game's movetext and result."""
    board = chess.Board()
    moves: list[str] = []
    text = ""
    engine.send("ucinewgame")
    judge.send("ucinewgame")
    while not board.is_game_over() and not board.is_repetition() and not board.is_fifty_moves():
        if moves:
            text += eval_comment(judge.search(moves, EVAL_DEPTH)[1][0], board.turn)
        if len(moves) == MAX_PLIES:
            return text.strip(), "*"
        engine.send(f"setoption name UCI_Elo value {elo[board.turn]}")
        move = engine.search(moves, PLAY_DEPTH)[0]
        dots = "." if board.turn == chess.WHITE else "..."
        text += f" {board.fullmove_number}{dots} {board.san_and_push(chess.Move.from_uci(move))}"
        moves.append(move)
    return text.strip(), board.result(claim_draw=True)


def print_game(
    engine: Stockfish, judge: Stockfish, number: int, elo: dict[chess.Color, int]
) -> None:
    """Plays one game and prints it as PGN."""
    today = datetime.now(timezone.utc).strftime("%Y.%m.%d")
    movetext, result = play(engine, judge, elo)
    tags = {
        "Event": f"Engine game at depth {PLAY_DEPTH}",
        "Site": "?",
        "Date": today,
        "Round": number,
        "White": f"{engine.name} UCI_Elo {elo[chess.WHITE]}",
        "Black": f"{engine.name} UCI_Elo {elo[chess.BLACK]}",
        "Result": result,
        "UTCDate": today,
        "WhiteElo": elo[chess.WHITE],
        "BlackElo": elo[chess.BLACK],
        "WhiteTitle": "BOT",
        "BlackTitle": "BOT",
        "TimeControl": "-",
        "Termination": "Unterminated" if result == "*" else "Normal",
    }
    for name, value in tags.items():
        print(f'[{name} "{value}"]')
    print(f"\n{movetext} {result}\n", flush=True)


def main() -> None:
    """Prints the games."""
    parser = argparse.ArgumentParser(description="Prints Stockfish self-play games with evals.")
    parser.add_argument("--games", type=int, default=1200)
    args = parser.parse_args()
    pairing = random.Random(1)
    engine, judge = Stockfish(), Stockfish()
    engine.send("setoption name UCI_LimitStrength value true")
    for number in range(1, args.games + 1):
        # Neighbouring levels meet, as on a server that pairs by rating.
        low = pairing.randrange(len(LEVELS) - 1)
        white, black = pairing.choices(LEVELS[low : low + 2], k=2)
        print_game(engine, judge, number, {chess.WHITE: white, chess.BLACK: black})
    engine.close()
    judge.close()


if __name__ == "__main__":
    main()
