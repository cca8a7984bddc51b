"""The PyTorch twin of a plykiln config: the peer that plykiln's speed is measured against."""

import argparse

import twin_bench


def main() -> None:
    parser = argparse.ArgumentParser(prog="python scripts/twin", description=__doc__)
    commands = parser.add_subparsers(required=True)
    bench = commands.add_parser("bench", help="time training steps or inference; prints JSON")
    twin_bench.add_arguments(bench)
    bench.set_defaults(run=twin_bench.run)
    args = parser.parse_args()
    args.run(args)


if __name__ == "__main__":
    main()
