"""The positions and configs on which plykiln is compared with the PyTorch reference."""

import math
import re
import sys
from pathlib import Path

import chess

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "scripts/twin"))

from twin_config import Config  # noqa: E402
from twin_network import Twin  # noqa: E402
from twin_positions import Position, encode  # noqa: E402

MAX_PARAMETERS = 1_000_000


def read_centipawns(text):
    if text.startswith("#"):
        return math.copysign(math.inf, int(text[1:]))
    return math.nan if text == "-" else float(text)


def read_positions():
    """A row: a FEN, moves of which the last is the one to learn, result, eval, two ratings, the
    reply, the plies left, and the two clocks with the time control."""
    positions = []
    for line in (ROOT / "tests/twin/positions.tsv").read_text().splitlines():
        fen, moves, result, score, white, black, reply, left, clocks = line.split("\t")
        board = chess.Board(fen, chess960=True)
        *history, played = moves.split()
        for move in history:
            board.push_uci(move)
        points = {"1-0": 1.0, "1/2-1/2": 0.0, "0-1": -1.0, "*": math.nan}[result]
        played, centipawns = board.parse_uci(played), read_centipawns(score)
        seconds = [None if text == "-" else int(text) for text in clocks.split()]
        future = (None if reply == "-" else chess.Move.from_uci(reply), int(left))
        positions.append(
            Position(board, played, points, centipawns, int(white), int(black), *seconds, *future)
        )
    return positions


def count_parameters(text):
    config = Config(text)
    twin = Twin(config, encode(read_positions()[:1], config.encoder))
    return sum(parameter.numel() for parameter in twin.parameters())


def without_dropout(text):
    """PyTorch would draw other masks."""
    for line in text.splitlines():
        if line.startswith("["):
            section = line.strip("[]").replace(" ", ".")
        elif re.search(r"= dropout\(", line):
            yield f"{section}." + re.sub(r"rate=[^,)]*", "rate=0", line).replace(" ", "")


def read_cases(names=()):
    """Each config's name, with the overrides that switch its dropout off and narrow a large net."""
    lines = (ROOT / "tests/model/narrowed.txt").read_text().splitlines()
    narrowed = {name: overrides for name, *overrides in map(str.split, lines)}
    cases = {}
    for name in names or narrowed:
        text = (ROOT / f"configs/{name}.ini").read_text()
        is_large = count_parameters(text) > MAX_PARAMETERS
        cases[name] = (narrowed[name] if is_large else []) + list(without_dropout(text))
    return cases
