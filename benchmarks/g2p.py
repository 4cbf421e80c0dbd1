"""Guessed pronunciations for a held-out tenth of a lexicon, beside those of Phonetisaurus.

The tenths go by a hash of the word. Settings were chosen on tenth 1, and tenth 0 is the test.
"""

import argparse
import zlib
from pathlib import Path

from .harness import Bench, Measurement, measure, print_header, print_row

Pronunciations = dict[str, list[str]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--lang", type=Path, required=True, help="a folder with tokens.txt and lexicon.txt")
    parser.add_argument("--phonetisaurus", type=Path, help="the program of PyPI's package of that name")
    parser.add_argument("--tenth", type=int, choices=range(10), default=0, help="the one that is held out")


def run(args: argparse.Namespace, bench: Bench) -> None:
    lexicon = parse((args.lang / "lexicon.txt").read_text(encoding="utf-8"))
    held_out = {word: lexicon[word] for word in lexicon if zlib.crc32(word.encode()) % 10 == args.tenth}
    known = [word for word in lexicon if word not in held_out]
    training, words, few = (bench.folder / name for name in ("training.txt", "words.txt", "few.txt"))
    write_lines(training, [f"{word} {phones}" for word in known for phones in lexicon[word]])
    write_lines(words, list(held_out))
    write_lines(few, known[:10])
    settings = [
        f"lang.tokens={args.lang.resolve() / 'tokens.txt'}",
        f"lang.lexicon={training}",
        "lang.g2p=true",
    ]
    settings += ["lm.order=1", "lm.text_ids=false"]

    # Both of our times are of a whole build: one that learns, and one that finds the model in the cache.
    # k2's folder has the graph's whole lexicon, with words such as `a.b.` that needed no guess.
    guess = [*settings, f"lm.text={words}", "target=k2"]
    bench.once(guess)  # compiles the search
    learning = bench.cold([*settings, f"lm.text={few}"])
    guessing = measure(bench.command(guess), bench.folder)
    rows = {"graphpipe": (learning, guessing, (bench.out / "lexicon.txt").read_text(encoding="utf-8"))}
    if args.phonetisaurus:
        rows["Phonetisaurus"] = run_peer(
            args.phonetisaurus.absolute(), training, list(held_out), bench.folder
        )

    print_header(
        "Program", f"Wrong of {len(held_out):,}, %", "Learning, s", "CPU s", "Peak MB", "Guessing, s"
    )
    for name, (learning, guessing, text) in rows.items():
        wrong = 100 * count_wrong(parse(text), held_out) / len(held_out)
        print_row(
            name, wrong, learning.seconds, learning.cpu_seconds, round(learning.peak_mb), guessing.seconds
        )


def run_peer(
    program: Path, training: Path, words: list[str], folder: Path
) -> tuple[Measurement, Measurement, str]:
    learning = measure([program, "train", "--model", "peer.fst", training], folder)
    guessing = measure([program, "predict", "--model", "peer.fst", "--", *words], folder)
    return learning, guessing, guessing.stdout


def count_wrong(guesses: Pronunciations, references: Pronunciations) -> int:
    """A word's first guess must be one of its references. A word that is not among the guesses is wrong."""
    return sum(guesses.get(word, [""])[0] not in right for word, right in references.items())


def parse(text: str) -> Pronunciations:
    entries: Pronunciations = {}
    for word, *phones in filter(None, map(str.split, text.splitlines())):
        entries.setdefault(word, []).append(" ".join(phones))
    return entries


def write_lines(path: Path, lines: list[str]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
