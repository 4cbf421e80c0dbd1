"""Synthetic workloads: a large 4-gram beside a small one and Kaldi, and large token sets."""

import argparse
import sys

from .harness import Bench, Measurement, Workload, measure, print_header, print_row, synthetic_workload

TOKEN_SETS = {
    "5,000 pieces": ["--tokens", 5000, "--words", 200_000],
    "11,000 characters": ["--tokens", 11_000, "--words", 100_000, "--opening-share", 1],
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--ngrams", type=float, default=4e7, help="the large LM; the small one has a tenth")
    parser.add_argument("--no-kaldi", action="store_true", help="leave out Kaldi, which takes very long")


def run(args: argparse.Namespace, bench: Bench) -> None:
    compare_token_sets(args.ngrams / 10, bench)
    print_header("N-grams", "Command", "Seconds", "Peak MB", "Graph MB", "µs an n-gram", "Bytes an n-gram")
    for ngrams in (args.ngrams / 10, args.ngrams):
        workload = synthetic_workload(bench.folder / "lm", "--ngrams", ngrams, "--words", 200_000)
        ours = bench.cold(workload.settings)
        print_size(ngrams, "graphpipe", ours, (bench.out / "TLG.fst").stat().st_size)
    check_with_openfst(bench)
    if not args.no_kaldi:
        compare_with_kaldi(workload, args.ngrams, ours, bench)


def compare_token_sets(ngrams: float, bench: Bench) -> None:
    print_header("Tokens", "Seconds", "Peak MB", "Arcs, standard", "Arcs, compact", "Ratio")
    for name, options in TOKEN_SETS.items():
        workload = synthetic_workload(bench.folder / "tokens", "--ngrams", ngrams, *options)
        result, exact = bench.cold(workload.settings), bench.figures("graph")["arcs"]
        measure(bench.command([*workload.settings, "topology=compact"]))
        compact = bench.figures("graph")["arcs"]
        print_row(name, result.seconds, round(result.peak_mb), f"{exact:,}", f"{compact:,}", exact / compact)


def print_size(ngrams: float, name: str, result: Measurement, graph_bytes: int) -> None:
    sizes = f"{result.peak_mb:,.0f}", f"{graph_bytes / 1e6:,.0f}"
    print_row(
        f"{ngrams:,.0f}",
        name,
        result.seconds,
        *sizes,
        1e6 * result.seconds / ngrams,
        1e6 * result.peak_mb / ngrams,
    )


def check_with_openfst(bench: Bench) -> None:
    """The file is larger than 2^31 bytes. A wrong offset would leave states off every path."""
    info = dict(
        line.rsplit(None, 1) for line in measure(["fstinfo", bench.out / "TLG.fst"]).stdout.splitlines()
    )
    ours = bench.figures("graph")
    if (int(info["# of connected states"]), int(info["# of arcs"])) != (ours["states"], ours["arcs"]):
        sys.exit(f"OpenFst reads another graph than {ours}: {info}")


def compare_with_kaldi(workload: Workload, ngrams: float, ours: Measurement, bench: Bench) -> None:
    bench.clear()
    kaldi = bench.peer("kaldi", workload)
    name = f"Kaldi's programs ({kaldi.seconds / ours.seconds:.1f} times as long)"
    print_size(ngrams, name, kaldi, (bench.peer_out / "TLG.fst").stat().st_size)
