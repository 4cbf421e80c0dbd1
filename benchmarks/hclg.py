"""HCLG beside Kaldi's programs: the build, the graph's size, and the search in gmm-latgen-faster."""

import argparse
import os
import re
import sys
from pathlib import Path
from typing import NamedTuple

from .harness import FOLDER, Bench, Measurement, measure, print_header, print_row

_DECODE = """
gmm-latgen-faster --beam=11 --lattice-beam=4 --max-active=5000 --acoustic-scale=0.0667 --allow-partial=true \
  "$1" "$2/HCLG.fst" ark:features.ark ark:/dev/null ark,t:word_ids 2>&1
awk 'NR == FNR {word[$2] = $1; next} {for (i = 2; i <= NF; i++) $i = word[$i]; print tolower($0)}' \
  "$2/words.txt" word_ids > hypotheses
awk '{print tolower($0)}' "$3" | compute-wer --text --mode=present ark:- ark:hypotheses
"""


class Model(NamedTuple):
    name: str
    tree: Path
    model: Path
    phones: Path
    lexicon: Path
    self_loop_scale: float


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, required=True, help="the folder with hybrid, en-us and speech")
    parser.add_argument("--arpa", type=Path, required=True, help="an unpacked ARPA file")
    parser.add_argument("--models", nargs="+", choices=["chain", "gmm"], default=["chain", "gmm"])
    parser.add_argument(
        "--utterances", type=int, default=120, help="how many to decode with the GMM; 0: none"
    )


def run(args: argparse.Namespace, bench: Bench) -> None:
    data, arpa = args.data.resolve(), args.arpa.resolve()
    print_header(
        "Model", "Command", "Seconds", "CPU seconds", "Times faster", "Peak MB (share)", "Arcs (share)"
    )
    # The GMM comes last, so that its graph is still in `out`.
    for name in sorted(args.models):
        compare_builds(_model(name, data), arpa, bench)
    if "gmm" in args.models and args.utterances:
        compare_searches(data, args.utterances, bench)


def _model(name: str, data: Path) -> Model:
    folder = data / "hybrid" / name
    tree, phones = folder / "tree", folder / "phones.txt"
    if name == "chain":
        return Model(name, tree, folder / "transitions.mdl", phones, folder / "lexicon.txt", 1.0)
    return Model(name, tree, folder / "final.mdl", phones, data / "en-us/phone/lexicon.txt", 0.1)


def compare_builds(model: Model, arpa: Path, bench: Bench) -> None:
    def row(name: str, result: Measurement, folder: Path) -> None:
        memory = f"{result.peak_mb:,.0f} ({result.peak_mb / kaldi.peak_mb:.2f})"
        size = f"{_count_arcs(folder):,} ({_count_arcs(folder) / _count_arcs(peer_out):.2f})"
        speed = f"{kaldi.seconds / result.seconds:.1f}"
        print_row(model.name, name, result.seconds, result.cpu_seconds, speed, memory, size)

    files, peer_out = (model.tree, model.model, model.phones, model.lexicon, arpa), bench.folder / model.name
    measure(["cksum", arpa])  # so that the peer, too, finds the LM in memory
    os.sync()
    kaldi = measure([sys.executable, FOLDER / "hclg_recipe.py", *files, peer_out, model.self_loop_scale])
    row("Kaldi's programs", kaldi, peer_out)
    keys = ("hmm.tree", "hmm.model", "lang.tokens", "lang.lexicon", "lm.arpa")
    settings = [f"{key}={path}" for key, path in zip(keys, files, strict=True)]
    row("graphpipe, empty cache", bench.cold(settings), bench.out)


def compare_searches(data: Path, utterances: int, bench: Bench) -> None:
    gmm = data / "hybrid/gmm"
    features = f"ark:subset-feats --n={utterances} 'ark:{gmm}/mfcc.ark' ark:- |"
    measure(["add-deltas", features, "ark:features.ark"], bench.folder)
    print_header("Graph", "Log-likelihood a frame", "WER, %", "Search, CPU seconds (share)")
    kaldi_seconds = None
    for name, graph in (("Kaldi's", bench.folder / "gmm"), ("graphpipe's", bench.out)):
        script = ["bash", "-eo", "pipefail", "-c", _DECODE, "decode"]
        result = measure([*script, gmm / "final.mdl", graph, data / "speech/text"], bench.folder)
        (likelihood,) = re.findall(r"Overall log-likelihood per frame is (\S+)", result.stdout)
        (wer,) = re.findall(r"%WER (\S+)", result.stdout)
        kaldi_seconds = kaldi_seconds or result.cpu_seconds
        print_row(
            name, likelihood, wer, f"{result.cpu_seconds:.1f} ({result.cpu_seconds / kaldi_seconds:.2f})"
        )


def _count_arcs(folder: Path) -> int:
    """The header of a const FST ends with that number."""
    with (folder / "HCLG.fst").open("rb") as file:
        return int.from_bytes(file.read(65)[-8:], "little")
