"""The whole build beside Kaldi's programs and the kaldifst recipe."""

import argparse
import shutil
import sys

from .harness import (
    Bench,
    Measurement,
    Workload,
    add_workload_arguments,
    count_arcs,
    print_header,
    print_row,
    workloads,
)

# What any build must do: start the libraries, read the LM and write the graph.
_FLOOR = """
import sys, hydra, numba, pydantic
numba.core.registry.cpu_target.target_context.refresh()
with open(sys.argv[1], "rb") as file:
    while file.read(1 << 20): pass
with open("floor.bin", "wb") as file:
    file.writelines([bytes(1 << 20)] * (int(sys.argv[2]) >> 20))
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_workload_arguments(parser)
    parser.add_argument("--no-kaldifst", action="store_true", help="leave out the slowest rows")


def run(args: argparse.Namespace, bench: Bench) -> None:
    print_header("Workload", "Command", "Seconds", "Times faster", "Peak MB (share)", "TLG arcs (share)")
    for workload in workloads(args, bench):
        compare(workload, bench, with_kaldifst=not args.no_kaldifst)


def compare(workload: Workload, bench: Bench, with_kaldifst: bool) -> None:
    def row(name: str, result: Measurement, arcs: int | None = None) -> None:
        speed = f"{kaldi.seconds / result.seconds:.1f}"
        memory = f"{result.peak_mb:,.0f} ({result.peak_mb / kaldi.peak_mb:.2f})"
        size = f"{arcs:,} ({arcs / kaldi_arcs:.2f})" if arcs else ""
        print_row(workload.name, name, result.seconds, speed, memory, size)

    kaldi = bench.peer("kaldi", workload)
    kaldi_arcs = count_arcs(bench.peer_out / "TLG.fst")
    row("Kaldi's programs", kaldi, kaldi_arcs)
    graph = bench.out / "TLG.fst"
    row("graphpipe, empty cache", bench.cold(workload.settings), count_arcs(graph))
    row("graphpipe, out is right already", bench.warm(workload.settings))
    row("graphpipe, LG cached, new out", bench.warm(workload.settings, lambda: shutil.rmtree(bench.out)))
    floor = [sys.executable, "-c", _FLOOR, workload.arpa, graph.stat().st_size]
    row("floor: start, read, write", bench.median(floor, lambda: (bench.folder / "floor.bin").unlink(True)))
    kernels = bench.folder / "kernels" / workload.name
    row("graphpipe, first run after install", bench.once(workload.settings, NUMBA_CACHE_DIR=kernels))
    if with_kaldifst:
        row("kaldifst recipe", bench.peer("kaldifst", workload), count_arcs(bench.peer_out / "TLG.fst"))
        star = bench.once([*workload.settings, "optimize=determinize_star"])
        row("graphpipe optimize=determinize_star", star, count_arcs(graph))
