"""The PyTorch reference for a config, checkpoint or net: the peer for results and for speed."""

import argparse
from pathlib import Path

import twin_bench


def predict(args: argparse.Namespace) -> None:
    # Imported late, so that `bench` runs on a machine without h5py and python-chess.
    import twin_checkpoint

    twin_checkpoint.run(args)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python scripts/twin", description=__doc__)
    commands = parser.add_subparsers(required=True)
    bench = commands.add_parser("bench", help="time training steps or inference; prints JSON")
    twin_bench.add_arguments(bench)
    bench.set_defaults(run=twin_bench.run)
    asking = commands.add_parser("predict", help="a net's moves and value for a position")
    asking.add_argument("checkpoint", type=Path, help="a checkpoint, a net or a shipped net's name")
    asking.add_argument("fen")
    asking.add_argument("--moves", default="", help="played from the FEN, in SAN or UCI")
    asking.add_argument("--rating", type=int, default=0, help="of both players (default: unknown)")
    asking.set_defaults(run=predict)
    args = parser.parse_args()
    try:
        args.run(args)
    except (OSError, ValueError) as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
