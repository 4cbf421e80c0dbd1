"""Runs one suite: any module of this package with `add_arguments(parser)` and `run(args, bench)`."""

import argparse
import importlib
import pkgutil
import tempfile
from pathlib import Path

from .harness import Bench, describe_machine


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Run nothing else meanwhile.")
    suites = parser.add_subparsers(required=True, metavar="SUITE")
    for found in pkgutil.iter_modules([str(Path(__file__).parent)]):
        module = importlib.import_module(f".{found.name}", __package__) if found.name != "__main__" else None
        if module and hasattr(module, "add_arguments"):
            suite = suites.add_parser(found.name, help=(module.__doc__ or "").partition("\n")[0])
            suite.add_argument("--repeats", type=int, default=3, help="runs of each graphpipe command")
            suite.set_defaults(run=module.run)
            module.add_arguments(suite)
    args = parser.parse_args()
    print(describe_machine(), flush=True)
    with tempfile.TemporaryDirectory(prefix="graphpipe-benchmark-") as folder:
        args.run(args, Bench(Path(folder), args.repeats))


main()
