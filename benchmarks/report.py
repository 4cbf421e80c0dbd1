"""What report.html adds to a build, and how long explain and draw take."""

import argparse
import sys
from statistics import median

from .harness import Bench, Workload, add_workload_arguments, measure, print_header, print_row, workloads

# The difference between two whole runs drowns in their noise, so the report's own work is timed too: its
# imports, the page and the file. That leaves out only the import of its stage, which report=false has too.
_OWN_TIME = """
import sys, time
from graphpipe.cli.main import main
from graphpipe.stages.report.stage import WriteReport

def timed(self, record, evaluation=None, run=WriteReport.run):
    start = time.perf_counter()
    files = run(self, record, evaluation)
    with open("timed.html", "wb") as file:
        files.files["report.html"].write(file)
    print("report seconds", time.perf_counter() - start)
    return files

needs = WriteReport.needs()
WriteReport.run, WriteReport.needs = timed, lambda *_: needs
main()
"""
_SENTENCE_WORDS = 12


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_workload_arguments(parser)


def run(args: argparse.Namespace, bench: Bench) -> None:
    chosen = workloads(args, bench)
    print_header("workload", "cache", "report=false, s", "with report, s", "the report alone, ms", "share, %")
    for workload in chosen:
        for cache, prepare in (("empty", bench.clear), ("full", lambda: None)):
            without = bench.median(bench.command([*workload.settings, "report=false"]), prepare)
            with_report = bench.median(bench.command(workload.settings), prepare)
            own = _own_seconds(bench, workload)
            print_row(
                workload.name,
                cache,
                without.seconds,
                with_report.seconds,
                1000 * own,
                100 * own / without.seconds,
            )
    print_header("workload", "command", "seconds", "peak MB")
    for workload in chosen:
        bench.warm(workload.settings)
        words = (bench.out / "words.txt").read_text(encoding="utf-8").split()[::2]
        sentence = " ".join(words[1 :: len(words) // _SENTENCE_WORDS][:_SENTENCE_WORDS])
        for command in ("explain", "draw"):
            timing = bench.warm([command, sentence, *workload.settings])
            print_row(
                workload.name, f"{command}, {_SENTENCE_WORDS} words", timing.seconds, round(timing.peak_mb)
            )


def _own_seconds(bench: Bench, workload: Workload) -> float:
    command = [sys.executable, "-P", "-c", _OWN_TIME, *bench.command(workload.settings)[1:]]
    outputs = (measure(command, bench.folder).stdout for _ in range(bench.repeats))
    return median(float(output.partition("report seconds")[2].split()[0]) for output in outputs)
