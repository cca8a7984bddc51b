"""Asks the PyTorch reference and plykiln-eval about one position, for every shipped net and for the
nets named. Prints the largest difference of each."""

import csv
import subprocess
import sys

import chess
import torch
from twin_cases import ROOT
from twin_checkpoint import load
from twin_positions import Position, encode, targets

FEN = "r1bq1rk1/pp2ppbp/2np1np1/8/3NP3/2N1BP2/PPPQ2PP/R3KB1R w KQ - 3 9"
RATING = 1700
TOLERANCE = 1e-3


def largest_difference(name):
    net, board = load(name), chess.Board(FEN, chess960=True)
    command = ["plykiln-eval", "predict", name, "position.fen"]
    if "ratings" in net.config.encoder.get("features", ""):
        command += ["--rating", str(RATING)]
    (row,) = csv.DictReader(subprocess.check_output(command, text=True).splitlines())
    positions, encoder = [Position(board, white_elo=RATING, black_elo=RATING)], net.config.encoder
    with torch.no_grad():
        probabilities, values = net.predict(encode(positions, encoder), targets(positions, encoder))
    pairs = ((row.get("value"), values[0]), (row.get("p1"), probabilities.max()))
    return max(abs(float(ours) - float(reference)) for ours, reference in pairs if ours)


def main():
    with open("position.fen", "w") as file:
        print(FEN, file=file)
    for name in [path.stem for path in (ROOT / "data/nets").glob("*.safetensors")] + sys.argv[1:]:
        difference = largest_difference(name)
        print(f"{name}: {difference:.2g}", flush=True)
        assert difference < TOLERANCE


if __name__ == "__main__":
    main()
