"""Builds the twin of a checkpoint, and asks it about a position."""

import argparse
import json
from pathlib import Path

import chess
import h5py
import torch
from twin_config import Config
from twin_network import Twin
from twin_positions import Position, encode, targets

FORMAT_VERSION = 1


def load(path: Path) -> Twin:
    """Ready for inference, with the averaged weights if the run kept them, as `export` has it."""
    with h5py.File(path, "r") as file:
        if file.attrs["format_version"] > FORMAT_VERSION:
            raise ValueError(f"{path}: its format is newer than this script")
        config = Config(file["config"][()].decode())
        group = file["average"] if len(file["average"]) > 0 else file["weights"]
        weights = {name: torch.from_numpy(tensor[()]) for name, tensor in group.items()}
    twin = Twin(config, encode([Position(chess.Board(chess960=True))], config.encoder))
    twin.load(weights)
    return twin.eval()


def run(args: argparse.Namespace) -> None:
    twin, board = load(args.checkpoint), chess.Board(args.fen, chess960=True)
    if not any(board.legal_moves):
        raise SystemExit(f"{args.fen}: there is no legal move")
    positions, encoder = [Position(board)], twin.config.encoder
    with torch.no_grad():
        probabilities, values = twin.predict(
            encode(positions, encoder), targets(positions, encoder)
        )
    moves = {
        board.san(move): float(probability)
        for move, probability in zip(board.legal_moves, probabilities[0])
    }
    likeliest_first = dict(sorted(moves.items(), key=lambda item: -item[1]))
    print(json.dumps({"value": float(values[0]), "moves": likeliest_first}))
