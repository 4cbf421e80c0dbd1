"""From written text to an ARPA file, with and without lm.normalize."""

import argparse
import random
from pathlib import Path

from .harness import Bench, add_workload_arguments, print_header, print_row, workloads
from .lm import draw_text

# The shares of words that are numbers, and that have a capital or a comma inside a sentence.
NUMBERS, CAPITALS, COMMAS = 0.02, 0.08, 0.06
SENTENCES_A_LINE = 4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_workload_arguments(parser)
    parser.add_argument("--words", type=float, default=2e7, help="how much text to draw from the LM")


def run(args: argparse.Namespace, bench: Bench) -> None:
    spoken = draw_text(workloads(args, bench)[0], int(args.words), 0, bench.folder / "spoken.txt")
    written = as_written(spoken, bench.folder / "written.txt")
    rows = {
        "spoken": [f"lm.text={spoken}"],
        "written": [f"lm.text={written}"],
        "written, lm.normalize=en": [f"lm.text={written}", "lm.normalize=en"],
    }
    print_header("Text", "Seconds", "CPU seconds", "Time / that of spoken text", "Peak MB")
    results = {name: bench.cold(["lm", *settings]) for name, settings in rows.items()}
    for name, result in results.items():
        ratio = result.seconds / results["spoken"].seconds
        print_row(name, result.seconds, result.cpu_seconds, ratio, round(result.peak_mb))


def as_written(spoken: Path, path: Path) -> Path:
    """Paragraphs with capitals, marks, and numbers of up to six digits."""
    draw = random.Random(0)

    def written(word: str) -> str:
        chance = draw.random()
        if chance < NUMBERS:
            return f"{int(10 ** draw.uniform(0, 6)):,}"
        if chance < NUMBERS + CAPITALS:
            return word.capitalize()
        return word + "," if chance < NUMBERS + CAPITALS + COMMAS else word

    with spoken.open(encoding="utf-8") as lines, path.open("w", encoding="utf-8") as file:
        for number, line in enumerate(lines, 1):
            if sentence := " ".join(map(written, line.split())).rstrip(","):
                end = draw.choice("....?!") + (" " if number % SENTENCES_A_LINE else "\n")
                file.write(sentence[0].upper() + sentence[1:] + end)
    return path
