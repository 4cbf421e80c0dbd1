"""A build with phrase-list slots, beside fstreplace and Kaldi's programs."""

import argparse
import shutil
import sys
from pathlib import Path

from .harness import FOLDER, Bench, Measurement, Workload, count_arcs, measure, print_header, print_row


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--lang", type=Path, required=True, help="a folder with tokens.txt and lexicon.txt")
    parser.add_argument("--arpa", type=Path, required=True, help="an unpacked ARPA file with tags")
    parser.add_argument(
        "--lists", type=Path, nargs="+", required=True, help="phrase lists: hotel.txt fills <HOTEL_SLOT>"
    )


def run(args: argparse.Namespace, bench: Bench) -> None:
    def row(name: str, result: Measurement, folder: Path) -> None:
        arcs = count_arcs(folder / "TLG.fst")
        ratio, share = f"{kaldi.seconds / result.seconds:.1f}", f"{arcs / kaldi_arcs:.3f}"
        print_row(name, result.seconds, ratio, round(result.peak_mb), f"{arcs:,}", share)

    def edit_a_list() -> None:
        with edited.open("a", encoding="utf-8") as file:
            file.write("\n")

    lang = args.lang.resolve()
    workload = Workload(lang.name, lang / "tokens.txt", lang / "lexicon.txt", args.arpa.resolve())
    lists = {path.stem.upper(): Path(shutil.copyfile(path, bench.folder / path.name)) for path in args.lists}
    edited = next(iter(lists.values()))
    print_header("Command", "Seconds", "Kaldi's time / this", "Peak MB", "TLG arcs", "Share of Kaldi's arcs")

    peer = [sys.executable, "-m", "benchmarks.slots_recipe", workload.tokens, workload.lexicon, workload.arpa]
    kaldi = measure(
        [*peer, bench.peer_out, *(f"--slot={n}={path}" for n, path in lists.items())], FOLDER.parent
    )
    kaldi_arcs = count_arcs(bench.peer_out / "TLG.fst")
    row("fstreplace and Kaldi's programs", kaldi, bench.peer_out)

    settings = [*workload.settings, *(f"+slots.{name}.file={path}" for name, path in lists.items())]
    row("graphpipe, empty cache", bench.cold(settings), bench.out)
    row("graphpipe, a list edited", bench.warm(settings, edit_a_list), bench.out)
    shared = [*settings, *(f"+slots.{name}.share=true" for name in lists)]
    row("graphpipe, empty cache, share=true", bench.cold(shared), bench.out)
