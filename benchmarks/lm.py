"""Estimating an LM beside KenLM's lmplz, and mixing and pruning beside a plain build."""

import argparse
import sys
from pathlib import Path

from .harness import (
    FOLDER,
    Bench,
    Measurement,
    Workload,
    add_workload_arguments,
    measure,
    print_header,
    print_row,
    workloads,
)

DOMAIN_WORDS = 3000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_workload_arguments(parser)
    parser.add_argument("--words", type=float, default=2e7, help="how much text to draw from the LM")
    parser.add_argument("--orders", type=int, nargs="+", default=[3, 5], help="the orders to estimate")
    parser.add_argument("--lmplz-memory", default="4G", help="lmplz's -S: enough for it to sort in memory")


def run(args: argparse.Namespace, bench: Bench) -> None:
    workload = workloads(args, bench)[0]
    text = draw_text(workload, int(args.words), 0, bench.folder / "text.txt")
    print_header("Words", "Order", "Command", "Seconds", "CPU seconds", "lmplz's time / this", "Peak MB")
    for order in args.orders:
        compare_estimation(text, order, args, bench)
    compare_changes(workload, bench)


def draw_text(workload: Workload, words: int, seed: int, path: Path) -> Path:
    measure([sys.executable, "-P", FOLDER / "draw_text.py", workload.arpa, words, seed, path])
    return path


def compare_estimation(text: Path, order: int, args: argparse.Namespace, bench: Bench) -> None:
    """Both read the text and write an ARPA file."""
    arpa = bench.folder / "kenlm.arpa"
    command = ["lmplz", "-o", order, "-S", args.lmplz_memory, "-T", bench.folder, "--discount_fallback"]
    lmplz = bench.median([*command, "--text", text, "--arpa", arpa], lambda: arpa.unlink(missing_ok=True))
    ours = bench.cold(["lm", f"lm.text={text}", f"lm.order={order}"])
    if header_of(arpa) != header_of(bench.out / "lm.arpa"):
        sys.exit("lmplz and graphpipe found different numbers of n-grams.")
    for name, result in {"lmplz": lmplz, "graphpipe lm": ours}.items():
        ratio, peak = lmplz.seconds / result.seconds, round(result.peak_mb)
        print_row(f"{int(args.words):,}", order, name, result.seconds, result.cpu_seconds, ratio, peak)


def header_of(arpa: Path) -> list[str]:
    with arpa.open(encoding="utf-8") as file:
        return list(iter(file.readline, "\n"))


def compare_changes(workload: Workload, bench: Bench) -> None:
    """Each row is a whole build, which also writes the changed LM."""

    def row(name: str, result: Measurement) -> None:
        ngrams = f"{sum(bench.figures('lm')['ngrams']):,}"
        print_row(name, result.seconds, result.seconds / plain.seconds, round(result.peak_mb), ngrams)

    domain = draw_text(workload, DOMAIN_WORDS, 1, bench.folder / "domain.txt")
    changes = {
        "mixed with a small text": f"lm.mix={domain}",
        "mixed with an LM of its own size": f"lm.mix={{arpa:{workload.arpa}}}",
        "lm.prune=1e-8": "lm.prune=1e-8",
        "lm.prune=1e-7": "lm.prune=1e-7",
    }
    print_header(f"Build of {workload.name}", "Seconds", "In plain builds", "Peak MB", "N-grams")
    plain = bench.cold(workload.settings)
    row("plain", plain)
    for name, setting in changes.items():
        row(name, bench.cold([*workload.settings, setting]))
