"""Runs suites. A suite is any module of this package with `add_arguments(parser)` and `run(args, bench)`."""

import argparse
import importlib
import pkgutil
import sys
import tempfile
from itertools import groupby
from pathlib import Path

from .harness import Bench, Peers, describe_machine


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks", description="Join several suites with +. Run nothing else meanwhile."
    )
    suites = parser.add_subparsers(required=True, metavar="SUITE")
    for found in pkgutil.iter_modules([str(Path(__file__).parent)]):
        module = importlib.import_module(f".{found.name}", __package__) if found.name != "__main__" else None
        if module and hasattr(module, "add_arguments"):
            suite = suites.add_parser(found.name, help=(module.__doc__ or "").partition("\n")[0])
            suite.add_argument("--repeats", type=int, default=3, help="runs of each graphpipe command")
            suite.set_defaults(run=module.run)
            module.add_arguments(suite)
    groups = [list(words) for is_plus, words in groupby(sys.argv[1:], "+".__eq__) if not is_plus]
    chosen = [parser.parse_args(words) for words in groups or [[]]]
    print(describe_machine(), flush=True)
    with tempfile.TemporaryDirectory(prefix="graphpipe-peers-") as peer_folder:
        peers = Peers(Path(peer_folder))
        for args in chosen:
            with tempfile.TemporaryDirectory(prefix="graphpipe-benchmark-") as folder:
                args.run(args, Bench(Path(folder), args.repeats, peers))


main()
