"""The automatic lexicon beside a given one, and files with CRLF or gzip beside plain ones."""

import argparse
import gzip
import shutil
import sys
from pathlib import Path

from .harness import Bench, Workload, add_workload_arguments, print_header, print_row, workloads

_FORMS = ("CRLF", "gzip")
_READ_BYTES = "import sys, xopen\nfor name in sys.argv[1:]:\n    xopen.xopen(name, 'rb', threads=0).read()"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_workload_arguments(parser)
    parser.add_argument(
        "--automatic",
        type=Path,
        nargs="+",
        default=[],
        help="for each --lang in turn, the one file that replaces it, such as bpe.model or vocab.json",
    )


def run(args: argparse.Namespace, bench: Bench) -> None:
    chosen = workloads(args, bench)
    print_header(
        "Workload", "Lexicon given, s", "Automatic, s", "Added", "Automatic, same separators, s", "Added"
    )
    for workload, tokens in zip(chosen, args.automatic, strict=False):
        automatic = [f"lang.tokens={tokens.resolve()}", f"lm.arpa={workload.arpa}"]
        settings = workload.settings, automatic, [*automatic, "lang.separators=closing"]
        given, *times = (run.seconds for run in bench.medians([*map(bench.command, settings)], bench.clear))
        print_row(workload.name, given, *(cell for t in times for cell in (t, f"{t / given - 1:+.1%}")))

    print_header(
        "All three files", "Build, s", "More than plain, s", "Reading the bytes alone takes more by, s"
    )
    saved = [chosen[0], *(_saved_as(form, chosen[0], bench.folder / form) for form in _FORMS)]
    builds = bench.medians([bench.command(files.settings) for files in saved], bench.clear)
    readers = [[sys.executable, "-c", _READ_BYTES, f.tokens, f.lexicon, f.arpa] for f in saved]
    readings = bench.medians([*readers], bench.clear)
    for form, build, reading in zip(("plain", *_FORMS), builds, readings, strict=True):
        print_row(
            form, build.seconds, build.seconds - builds[0].seconds, reading.seconds - readings[0].seconds
        )


def _saved_as(form: str, workload: Workload, folder: Path) -> Workload:
    folder.mkdir()
    copies = []
    for path in (workload.tokens, workload.lexicon, workload.arpa):
        copies.append(folder / (path.name + ".gz" * (form == "gzip")))
        with path.open("rb") as source:
            if form == "gzip":
                with gzip.open(copies[-1], "wb", compresslevel=6) as copy:
                    shutil.copyfileobj(source, copy)
            else:
                with copies[-1].open("wb") as copy:
                    copy.writelines(line.replace(b"\n", b"\r\n") for line in source)
    return Workload(form, *copies)
