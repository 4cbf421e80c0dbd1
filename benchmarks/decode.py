"""Tuning and search on real speech, beside pyctcdecode and one Kaldi build."""

import argparse
import json
import random
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from kaldialign import edit_distance

from .harness import FOLDER, Bench, Workload, measure, print_header, print_row

# alpha, beta and unk_score_offset.
PEER_GRID = list(product((0.2, 0.35, 0.5), (0, 1, 2), (-10, -5, -2)))
# Each decoder's default search comes first.
PEER_BEAM_WIDTHS = (100, 20, 10, 5)
SEARCHES = ([], ["eval.beam=16", "eval.min_active=20"], ["eval.beam=10"], ["eval.beam=8"])

Texts = dict[str, str]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--arpa", type=Path, required=True, help="an unpacked ARPA file in lower case")
    parser.add_argument("--speech", type=Path, required=True, help="has vocab.json, emissions.npz and text")
    parser.add_argument("--peer-python", type=Path, required=True, help="has pyctcdecode and kenlm")
    parser.add_argument("--lang", type=Path, help="has tokens.txt and lexicon.txt, to time Kaldi's build")
    parser.add_argument("--splits", type=int, default=3, help="how often to halve the speakers")


def run(args: argparse.Namespace, bench: Bench) -> None:
    arpa, speech = args.arpa.resolve(), args.speech.resolve()
    tokens, emissions, text = speech / "vocab.json", speech / "emissions.npz", speech / "text"
    settings = [
        f"lm.arpa={arpa}",
        f"lang.tokens={tokens}",
        f"eval.emissions={emissions}",
        "open_vocabulary=true",
    ]

    print_header("Command", "Seconds", "CPU seconds", "Peak MB")
    tuned = bench.cold(["tune", *settings, f"eval.text={text}"])
    print_row("graphpipe tune, empty cache", tuned.seconds, tuned.cpu_seconds, round(tuned.peak_mb))
    if args.lang:
        built = bench.peer("kaldi", Workload("", args.lang / "tokens.txt", args.lang / "lexicon.txt", arpa))
        print_row("one build with Kaldi's programs", built.seconds, built.cpu_seconds, round(built.peak_mb))

    def run_peer(beam_width: int, points: Sequence[Sequence[float]]) -> list[Any]:
        command = [args.peer_python, FOLDER / "pyctcdecode_peer.py", tokens, arpa, emissions, beam_width]
        return json.loads(measure([*command, *(",".join(map(str, point)) for point in points)]).stdout)

    references, peer_runs = read_texts(text), run_peer(PEER_BEAM_WIDTHS[0], PEER_GRID)
    print_header("Decoder", "Settings", "WER", "CPU seconds of search")
    print_own_searches(bench, [*settings, f"eval.text={text}"])
    point = PEER_GRID[peer_runs.index(best_run(peer_runs, references))]
    for width in PEER_BEAM_WIDTHS:
        [peer] = run_peer(width, [point])
        weights = "alpha={} beta={} unk_score_offset={} beam_width={}".format(*point, width)
        rate = 100 * count_errors(references, peer["heard"]) / count_words(references)
        print_row("pyctcdecode", weights, rate, peer["search_seconds"])
    compare_held_out(bench, settings, args.splits, peer_runs, references)


def print_own_searches(bench: Bench, settings: list[str]) -> None:
    """With the weights of the last run, which tuned them."""
    print_row("greedy", "", bench.figures("wer")["greedy_wer"], "")
    best = [f"{key}={value}" for key, value in bench.figures("tune")["best"].items() if key != "wer"]
    for search in SEARCHES:
        measure(bench.command(["decode", *settings, *best, *search]))
        rate, seconds = bench.figures("wer")["wer"], bench.figures("decode")["search_seconds"]
        print_row("graphpipe", " ".join([*best, *search]), rate, seconds)


def compare_held_out(
    bench: Bench, settings: list[str], splits: int, peer_runs: list[Any], references: Texts
) -> None:
    """Each half of the speakers is decoded with the weights that were tuned on the other half."""
    print_header("Split of the speakers", "graphpipe's held-out WER", "pyctcdecode's held-out WER")
    text = bench.folder / "half.txt"
    for seed in range(splits):
        ours = theirs = 0
        for development, test in halves(references, seed):
            text.write_text("".join(f"{name} {words}\n" for name, words in development.items()), "utf-8")
            measure(bench.command(["tune", *settings, f"eval.text={text}"]))
            ours += count_errors(test, read_texts(bench.out / "hyp.txt"))
            theirs += count_errors(test, best_run(peer_runs, development)["heard"])
        print_row(seed + 1, *(100 * errors / count_words(references) for errors in (ours, theirs)))


def halves(references: Texts, seed: int) -> Iterator[tuple[Texts, Texts]]:
    """Both orders of two sets without a speaker in common. An id begins with its speaker and a hyphen."""
    speakers = sorted({name.partition("-")[0] for name in references})
    chosen = random.Random(seed).sample(speakers, len(speakers) // 2)
    first = {name: words for name, words in references.items() if name.partition("-")[0] in chosen}
    second = {name: words for name, words in references.items() if name not in first}
    yield from ((first, second), (second, first))


def best_run(peer_runs: list[Any], references: Texts) -> Any:
    return min(peer_runs, key=lambda peer: count_errors(references, peer["heard"]))


def read_texts(path: Path) -> Texts:
    return dict(line.partition(" ")[::2] for line in path.read_text(encoding="utf-8").splitlines())


def count_errors(references: Texts, heard: Texts) -> int:
    pairs = ((words.lower().split(), heard[name].lower().split()) for name, words in references.items())
    return sum(edit_distance(*pair)["total"] for pair in pairs)


def count_words(references: Texts) -> int:
    return sum(len(words.split()) for words in references.values())
