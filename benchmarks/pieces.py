"""The build of an LM over pieces beside that of the word LM, in time for each n-gram."""

import argparse
import shutil

from .harness import Bench, add_workload_arguments, print_header, print_row, workloads
from .lm import draw_text, header_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_workload_arguments(parser)
    parser.add_argument("--words", type=float, default=3e6, help="how much text to draw from the word LM")
    parser.add_argument("--order", type=int, default=6, help="the order of the LM over pieces")


def run(args: argparse.Namespace, bench: Bench) -> None:
    workload, arpa = workloads(args, bench)[0], bench.folder / "pieces.arpa"
    text = draw_text(workload, int(args.words), 0, bench.folder / "text.txt")
    language = [f"lang.tokens={workload.tokens}", f"lang.lexicon={workload.lexicon}"]
    bench.once(["lm", *language, f"lm.text={text}", "lm.unit=token", f"lm.order={args.order}"])
    shutil.move(bench.out / "lm.arpa", arpa)

    files = {"word": workload.arpa, "token": arpa}
    print_header("Target", "Unit", "N-grams", "Seconds", "Peak MB", "µs an n-gram", "CPU µs an n-gram")
    for target in ("kaldi", "python"):
        commands = [
            bench.command([*language, f"lm.arpa={file}", f"lm.unit={unit}", f"target={target}"])
            for unit, file in files.items()
        ]
        for (name, file), build in zip(files.items(), bench.medians([*commands], bench.clear), strict=True):
            ngrams = sum(int(line.partition("=")[2]) for line in header_of(file) if line.startswith("ngram "))
            rates = (1e6 * seconds / ngrams for seconds in (build.seconds, build.cpu_seconds))
            print_row(target, name, f"{ngrams:,}", build.seconds, round(build.peak_mb), *rates)
