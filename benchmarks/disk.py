"""What a build leaves on the disk, a run that has nothing to do, and `max_graph_size`."""

import argparse
from pathlib import Path

from .harness import Bench, add_workload_arguments, megabytes, print_header, print_row, workloads

SHARES_OF_GRAPH = (0.9, 0.7, 0.4)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_workload_arguments(parser)
    parser.add_argument("--speech", type=Path, help="a folder with vocab.json, emissions.npz and text")
    parser.add_argument("--targets", nargs="+", default=["kaldi", "python"], help="for max_graph_size")


def run(args: argparse.Namespace, bench: Bench) -> None:
    chosen = workloads(args, bench)
    print_header("Command", "Seconds", "Again, s", "Files changed", "Graph MB", "Cache MB (share)")
    for workload in chosen:
        run_twice(f"build, {workload.name}", workload.settings, bench)
    if args.speech:
        speech = args.speech.resolve()
        files = {"lang.tokens": "vocab.json", "eval.emissions": "emissions.npz", "eval.text": "text"}
        settings = [f"{key}={speech / name}" for key, name in files.items()]
        run_twice("decode, vocab.json", ["decode", f"lm.arpa={chosen[0].arpa}", *settings], bench)
    print_header(
        "Workload", "Target", "max_graph_size, MB", "Share of it used", "Seconds", "Times a plain build"
    )
    for workload in chosen:
        for target in args.targets:
            fit_sizes(workload.name, target, [*workload.settings, f"target={target}"], bench)


def run_twice(name: str, words: list[str], bench: Bench) -> None:
    def times() -> set[tuple[Path, int]]:
        return {(path, path.stat().st_ctime_ns) for path in bench.out.iterdir()}

    first = bench.cold(words)
    graph, cache, before = graph_bytes(bench) / 1e6, megabytes(bench.cache), times()
    again = bench.warm(words)
    share = f"{cache:,.0f} ({cache / graph:.2f})"
    print_row(name, first.seconds, again.seconds, len(times() - before), round(graph), share)


def fit_sizes(name: str, target: str, words: list[str], bench: Bench) -> None:
    plain = bench.cold(words)
    for limit in [round(share * graph_bytes(bench)) for share in SHARES_OF_GRAPH]:
        fitted = bench.cold([*words, f"max_graph_size={limit}"])
        used = graph_bytes(bench) / limit
        print_row(name, target, limit / 1e6, used, fitted.seconds, fitted.seconds / plain.seconds)


def graph_bytes(bench: Bench) -> int:
    return max(path.stat().st_size for path in bench.out.iterdir())
