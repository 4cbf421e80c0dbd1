"""Hotwords: the time to edit a long list, and what a list does to recall and errors on real speech."""

import argparse
import math
import random
from collections import Counter
from pathlib import Path

from .harness import (
    Bench,
    Workload,
    add_workload_arguments,
    count_arcs,
    measure,
    print_header,
    print_row,
    workloads,
)
from .recipe import read_fields

# A word is rare if the LM lacks it, or gives it less than this log10 probability.
RARE = -5.0

Transcripts = dict[str, list[str]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_workload_arguments(parser)
    parser.add_argument("--hotwords", type=int, default=100_000, help="the length of the timed list")
    parser.add_argument("--emissions", type=Path, help="with --text: measure accuracy instead of time")
    parser.add_argument("--text", type=Path, help="reference transcripts")
    parser.add_argument(
        "--set", nargs="+", default=[], metavar="KEY=VALUE", help="further keys for graphpipe"
    )


def run(args: argparse.Namespace, bench: Bench) -> None:
    if bool(args.emissions) != bool(args.text):
        raise SystemExit("Give --emissions and --text together, or neither.")
    for workload in workloads(args, bench):
        if args.emissions:
            measure_accuracy(workload, bench, args.emissions.resolve(), args.text.resolve(), args.set)
        else:
            time_an_edit(workload, bench, args.hotwords, args.set)


def time_an_edit(workload: Workload, bench: Bench, length: int, settings: list[str]) -> None:
    """Phrases have one to three words. One word in ten is made up, and is dropped if nothing can spell it."""
    rng, words = random.Random(0), [row[0] for row in read_fields(workload.lexicon)]

    def draw_word() -> str:
        return rng.choice(words)[:4] + rng.choice(words)[-4:] if rng.random() < 0.1 else rng.choice(words)

    def add_phrases(count: int = 1) -> None:
        with path.open("a", encoding="utf-8") as file:
            for _ in range(count):
                print(*(draw_word() for _ in range(rng.randint(1, 3))), file=file)

    path = bench.folder / f"{workload.name}.hotwords.txt"
    add_phrases(length)
    kaldi = bench.peer("kaldi", workload)
    bench.clear()
    edit = bench.warm([*workload.settings, f"hotwords.file={path}", *settings], add_phrases)
    figures = bench.figures("hotwords")
    name = f"graphpipe after an edit: {figures['phrases']:,} hotwords, {figures['new_words']:,} new words"
    print_header("Workload", "Command", "Seconds", "Kaldi's time / this", "Peak MB", "TLG arcs")
    for row, result, out in [
        ("Kaldi's programs, no hotwords", kaldi, bench.peer_out),
        (name, edit, bench.out),
    ]:
        ratio, arcs = f"{kaldi.seconds / result.seconds:.1f}", f"{count_arcs(out / 'TLG.fst'):,}"
        print_row(workload.name, row, result.seconds, ratio, round(result.peak_mb), arcs)


def measure_accuracy(
    workload: Workload, bench: Bench, emissions: Path, text: Path, settings: list[str]
) -> None:
    references, scores = read_transcripts(text), unigram_scores(workload.arpa)
    said = {word for words in references.values() for word in words}
    rare = {word for word in said if scores.get(word, -math.inf) < RARE}
    unsaid = sorted(
        word for word, score in scores.items() if score < RARE and word not in said and word.isalpha()
    )
    unrelated = set(random.Random(0).sample(unsaid, min(len(rare), len(unsaid))))

    print_header("Hotwords", "Recall of rare words", "False alarms: rare", "False alarms: unrelated", "WER")
    path = bench.folder / "hotwords.txt"
    lists = {"none": set(), "the rare words": rare, "unrelated words": unrelated, "both": rare | unrelated}
    for name, hotwords in lists.items():
        path.write_text("\n".join(sorted(hotwords)), encoding="utf-8")
        keys = [*workload.settings, f"hotwords.file={path}", f"eval.emissions={emissions}", *settings]
        measure(bench.command(["decode", *keys]), bench.folder)
        heard = read_transcripts(bench.out / "hyp.txt")
        wanted, found = occurrences(references, rare), occurrences(heard, rare)
        hits = (wanted & found).total()
        print_row(
            f"{name} ({len(hotwords):,})",
            f"{hits} of {wanted.total()} ({hits / wanted.total():.1%})",
            found.total() - hits,
            occurrences(heard, unrelated).total(),
            word_error_rate(references, heard),
        )


def read_transcripts(path: Path) -> Transcripts:
    return {row[0]: [word.lower() for word in row[1:]] for row in read_fields(path) if row}


def unigram_scores(arpa: Path) -> dict[str, float]:
    scores = {}
    with arpa.open(encoding="utf-8") as file:
        for fields in map(str.split, file):
            if fields == ["\\2-grams:"]:
                break
            if len(fields) > 1 and fields[0].startswith("-"):
                scores[fields[1].lower()] = float(fields[0])
    return scores


def occurrences(transcripts: Transcripts, words: set[str]) -> Counter[tuple[str, str]]:
    return Counter((name, word) for name, spoken in transcripts.items() for word in spoken if word in words)


def word_error_rate(references: Transcripts, heard: Transcripts) -> float:
    from kaldialign import edit_distance

    errors = sum(edit_distance(words, heard[name])["total"] for name, words in references.items())
    return float(100 * errors / sum(map(len, references.values())))
