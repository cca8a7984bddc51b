"""The positions and configs on which plykiln is compared with its PyTorch twin."""

import math
import sys
from pathlib import Path

import chess

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "scripts/twin"))

from twin_positions import Position  # noqa: E402


def read_centipawns(text):
    if text.startswith("#"):
        return math.copysign(math.inf, int(text[1:]))
    return math.nan if text == "-" else float(text)


def read_positions():
    """A row: a FEN, moves of which the last is the one to learn, result, eval and two ratings."""
    positions = []
    for line in (ROOT / "tests/twin/positions.tsv").read_text().splitlines():
        fen, moves, result, score, white, black = line.split("\t")
        board = chess.Board(fen, chess960=True)
        *history, played = moves.split()
        for move in history:
            board.push_uci(move)
        points = {"1-0": 1.0, "1/2-1/2": 0.0, "0-1": -1.0, "*": math.nan}[result]
        played, centipawns = board.parse_uci(played), read_centipawns(score)
        positions.append(Position(board, played, points, centipawns, int(white), int(black)))
    return positions


def read_cases():
    """Each config's name, with the overrides that narrow it and switch its dropout off."""
    lines = (ROOT / "tests/twin/cases.txt").read_text().splitlines()
    return {name: overrides for name, *overrides in map(str.split, lines)}
