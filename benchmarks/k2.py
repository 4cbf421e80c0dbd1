"""LG.pt and HLG.pt beside Kaldi's TLG build, and LG.pt beside k2's own algorithms."""

import argparse
import os
from pathlib import Path

from .harness import (
    FOLDER,
    GRAPHPIPE,
    Bench,
    Workload,
    add_workload_arguments,
    measure,
    print_header,
    print_row,
    workloads,
)

# Arguments: kilobytes, seconds, and the command. It prints nothing if the command does not finish.
_WITHIN_LIMITS = 'ulimit -d "$1" -c 0; timeout "${@:2}" || true'
_MEMORY_SHARE = 0.8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_workload_arguments(parser)
    parser.add_argument("--no-kaldi", action="store_true", help="leave out the comparison with Kaldi")
    parser.add_argument("--k2", type=Path, help="k2's environment: the folder k2 that .ci/run-k2 installs")
    parser.add_argument("--k2-seconds", type=int, default=600, help="when k2 counts as not finishing")
    parser.add_argument(
        "--prune",
        nargs="+",
        default=["1e-5", "1e-6", "1e-7", "1e-8", "null"],
        help="values of lm.prune, smallest LM first; they are tried until k2 does not finish",
    )


def run(args: argparse.Namespace, bench: Bench) -> None:
    for workload in workloads(args, bench):
        if not args.no_kaldi:
            compare_with_kaldi(workload, bench)
        if args.k2:
            compare_with_k2(workload, bench, args)


def compare_with_kaldi(workload: Workload, bench: Bench) -> None:
    print_header("Workload", "Command", "Seconds", "Kaldi's time / this", "Peak MB", "Arcs")
    kaldi = bench.peer("kaldi", workload)
    print_row(workload.name, "Kaldi's programs, TLG.fst", kaldi.seconds, "1.0", round(kaldi.peak_mb), "")
    for graphs in ("LG", "HLG", "LG,HLG"):
        ours = bench.cold([*workload.settings, "target=k2", f"export.k2_graphs=[{graphs}]"])
        ratio = f"{kaldi.seconds / ours.seconds:.1f}"
        arcs = "" if "," in graphs else f"{bench.figures('graph')['arcs']:,}"
        print_row(workload.name, f"target=k2, {graphs}", ours.seconds, ratio, round(ours.peak_mb), arcs)


def compare_with_k2(workload: Workload, bench: Bench, args: argparse.Namespace) -> None:
    """Both start from the same L_disambig.pt and G.fst.txt."""
    lang, g_text, k2 = bench.folder / "lang", bench.folder / "G.fst.txt", args.k2.resolve()
    only_lg = ["target=k2", "export.k2_graphs=[LG]"]
    files = [f"lang.tokens={lang}/tokens.txt", f"lang.lexicon={lang}/L_disambig.pt", f"lm.fst={g_text}"]
    kilobytes = int(_MEMORY_SHARE * os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1024)
    peer = ["bash", "-c", _WITHIN_LIMITS, "-", kilobytes, args.k2_seconds, "env", f"LD_LIBRARY_PATH={k2}/lib"]
    peer += [k2 / "bin/python", "-I", FOLDER / "k2_peer.py", lang, g_text, bench.folder / "LG.pt"]

    print_header("Workload", "lm.prune", "G arcs", "Builder of LG.pt", "Seconds", "Peak MB", "LG.pt arcs")
    for threshold in args.prune:
        settings = [*workload.settings, *only_lg, f"lm.prune={threshold}", "intermediates=[G]"]
        measure([GRAPHPIPE, *settings, f"out={lang}", f"cache_dir={bench.cache}"], bench.folder)
        measure(["fstprint", lang / "G.fst", g_text])
        ours = bench.cold([*files, f"lm.words={lang}/words.txt", *only_lg])
        row = (workload.name, threshold, f"{bench.figures('lm')['arcs']:,}")
        print_row(*row, "graphpipe", ours.seconds, round(ours.peak_mb), f"{bench.figures('graph')['arcs']:,}")
        theirs = measure(peer)
        arcs = f"{int(theirs.stdout):,}" if theirs.stdout else "did not finish"
        print_row(*row, "k2", theirs.seconds, round(theirs.peak_mb), arcs)
        if not theirs.stdout:
            return
