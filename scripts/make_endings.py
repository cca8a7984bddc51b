"""Writes PGN of king and queen, or rook, against king, with evals that rise as mate comes nearer.

Real games are resigned before these endings, and engines' static evals are flat in them, so a net
learns elsewhere that the centre is bad for a king and then cannot drive one to the edge.

Usage: make_endings.py SYZYGY_FOLDER GAMES >endings.pgn
"""
import random
import sys

import chess
import chess.pgn
import chess.syzygy

PLIES = 8
# Centipawns for a mate on the board, and what each ply from it costs.
SCALES = {chess.QUEEN: (1500, 30), chess.ROOK: (1200, 20)}


def random_win(piece: int, tables: chess.syzygy.Tablebase, rng: random.Random) -> chess.Board:
    while True:
        board = chess.Board(None)
        board.turn = rng.random() < 0.5
        pieces = [chess.Piece(piece, chess.WHITE), *map(chess.Piece.from_symbol, "Kk")]
        board.set_piece_map(dict(zip(rng.sample(chess.SQUARES, 3), pieces)))
        if board.is_valid() and not board.is_game_over() and tables.probe_wdl(board) != 0:
            return board


def random_game(tables: chess.syzygy.Tablebase, rng: random.Random) -> chess.pgn.Game:
    piece = rng.choice(list(SCALES))
    board = random_win(piece, tables, rng)
    game = chess.pgn.Game.from_board(board)
    game.headers["Result"] = "1-0"
    node: chess.pgn.GameNode = game
    for _ in range(PLIES):
        move = rng.choice(list(board.legal_moves))
        board.push(move)
        # With no pawns, and nothing to take, the distance to zeroing is the distance to mate.
        plies = 0 if board.is_game_over() else abs(tables.probe_dtz(board))
        if plies == 0:
            break
        top, step = SCALES[piece]
        node = node.add_variation(move, comment=f"[%eval {(top - step * plies) / 100}]")
    return game


def main() -> None:
    if len(sys.argv) != 3 or not sys.argv[2].isdigit():
        sys.exit(__doc__)
    rng = random.Random(1)
    with chess.syzygy.open_tablebase(sys.argv[1]) as tables:
        for _ in range(int(sys.argv[2])):
            print(random_game(tables, rng), end="\n\n")


if __name__ == "__main__":
    main()
