"""Builds the module of a checkpoint or an exported net, and asks it about a position."""

import argparse
import json
from pathlib import Path

import chess
import torch
from twin_config import Config
from twin_files import FOLDED, Weights, read
from twin_network import Twin
from twin_positions import Position, encode, targets


def unfold(twin: Twin, weights: Weights) -> Weights:
    """Takes each batch norm back out of the layer that `export` folded it into."""
    weights, fresh = dict(weights), twin.tensors()
    # An export has added each factor into its buckets.
    weights = {name: fresh[name].detach() for name in fresh if name.endswith(".factor")} | weights
    for norm in twin.config.nodes:
        if f"{FOLDED}{norm.name}.weight" not in weights:
            continue
        names = [
            f"{norm.name}.{part}" for part in ("weight", "bias", "running_mean", "running_var")
        ]
        weights |= {name: weights[FOLDED + name] for name in names}
        gamma, beta, mean, variance = (weights[name] for name in names)
        scale = gamma / (variance + 1e-5).sqrt()
        # A scale of zero has wiped out its channel, for which any weights then do.
        is_wiped = scale.abs() < torch.finfo(scale.dtype).tiny
        weight, bias = f"{norm.inputs[0]}.weight", f"{norm.inputs[0]}.bias"
        by_row = (-1,) + (1,) * (weights[weight].dim() - 1)
        unscaled = weights[weight] / scale.view(by_row)
        weights[weight] = torch.where(is_wiped.view(by_row), fresh[weight].detach(), unscaled)
        weights[bias] = torch.where(is_wiped, 0, (weights[bias] - beta) / scale + mean)
    return weights


def load(path: Path | str) -> Twin:
    """A checkpoint, an exported net or a shipped net's name, ready for inference."""
    text, weights = read(Path(path))
    config = Config(text)
    twin = Twin(config, encode([Position(chess.Board(chess960=True))], config.encoder))
    twin.load(unfold(twin, weights))
    return twin.eval()


def run(args: argparse.Namespace) -> None:
    twin, board = load(args.checkpoint), chess.Board(args.fen, chess960=True)
    for move in args.moves.split():
        board.push_san(move)
    if not any(board.legal_moves):
        raise SystemExit(f"{args.fen}: there is no legal move")
    positions, encoder = [
        Position(board, white_elo=args.rating, black_elo=args.rating)
    ], twin.config.encoder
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
