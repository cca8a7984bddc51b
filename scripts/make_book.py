"""Makes data/book.txt, the opening book that is built into the match runner.

    python3 scripts/make_book.py > data/book.txt

Each opening is a seeded random walk through the moves that Stockfish finds nearly best, and ends
in a position that no other opening reaches. It is one line of UCI moves. Needs python-chess.
"""

from __future__ import annotations

import random

import chess
from stockfish_process import Stockfish

OPENINGS = 1000
PLIES = 6
DEPTH = 6
CANDIDATES = 5
MARGIN_CP = 35  # How far below the best move a candidate may be.
BALANCE_CP = 90  # How far from level an opening may stray.


def sound_moves(engine: Stockfish, moves: list[str]) -> list[str]:
    """Returns the nearly best moves after `moves` that keep the game balanced."""
    lines = [line for line in engine.search(moves, DEPTH)[1] if not line.is_mate]
    return [
        line.move
        for line in lines
        if lines[0].value - line.value <= MARGIN_CP and abs(line.value) <= BALANCE_CP
    ]


def main() -> None:
    """Prints the book."""
    engine = Stockfish()
    engine.send(f"setoption name MultiPV value {CANDIDATES}")
    walk = random.Random(1)
    choices: dict[str, list[str]] = {}
    reached: set[str] = set()
    while len(reached) < OPENINGS:
        board = chess.Board()
        while board.ply() < PLIES:
            position = board.epd()
            if position not in choices:
                choices[position] = sound_moves(engine, [m.uci() for m in board.move_stack])
            if not choices[position]:
                break
            board.push_uci(walk.choice(choices[position]))
        if board.ply() == PLIES and board.epd() not in reached:
            reached.add(board.epd())
            print(*(move.uci() for move in board.move_stack))
    engine.close()


if __name__ == "__main__":
    main()
