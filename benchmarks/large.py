"""One run on an LM too large to repeat: TLG, the Recognizer's folder, and decoding from that."""

import argparse
import os
import sys
from pathlib import Path

from .harness import FOLDER, Bench, Workload, measure, print_header, print_row

_DECODE = """
import sys, time, graphpipe, numpy
from pathlib import Path
from rapidfuzz.distance import Levenshtein
start = time.perf_counter()
recognizer = graphpipe.Recognizer(sys.argv[1])
opened = time.perf_counter() - start
said = {name: words for name, *words in map(str.split, Path("transcripts.txt").read_text().splitlines())}
scores = {name: numpy.load(f"emissions/{name}.npy") for name in said}
recognizer.decode(scores[min(said)])
start = time.process_time()
heard = {name: recognizer.decode(each).text.split() for name, each in scores.items()}
micros = 1e6 * (time.process_time() - start) / sum(map(len, scores.values()))
errors = sum(Levenshtein.distance(said[name], heard[name]) for name in said) / sum(map(len, said.values()))
print(f"opens in {opened:.1f} s; {micros:.1f} microseconds a frame; WER {100 * errors:.1f}")
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--files", type=Path, required=True, help="a folder that synthetic.py has written")


def run(args: argparse.Namespace, bench: Bench) -> None:
    files = args.files.resolve()
    workload = Workload(files.name, files / "tokens.txt", files / "lexicon.txt", files / "lm.arpa")
    print_header("Command", "Seconds", "Peak MB", "Result")
    for target in ("kaldi", "python"):
        built = bench.once([*workload.settings, f"target={target}"])
        size = f"{bench.figures('graph')['bytes'] / 1e6:,.0f} MB"
        print_row(f"target={target}", built.seconds, round(built.peak_mb), size)
    write_sentences(workload.arpa, bench.folder / "text.txt")
    speak = [sys.executable, "-m", "benchmarks.synthetic_speech", workload.tokens, workload.lexicon]
    measure([*speak, bench.folder / "text.txt", bench.folder], FOLDER.parent)
    decoded = measure([sys.executable, "-P", "-c", _DECODE, bench.out], bench.folder)
    print_row("Recognizer", decoded.seconds, round(decoded.peak_mb), decoded.stdout.strip())


def write_sentences(arpa: Path, path: Path) -> None:
    """Each is a few of the file's last n-grams."""
    with arpa.open("rb") as file:
        file.seek(-1_000_000, os.SEEK_END)
        lines = file.read().decode().splitlines()[1:-2:50]
    ngrams = [" ".join(word for word in line.split()[1:] if not word.startswith("<")) for line in lines]
    path.write_text("".join(" ".join(ngrams[first::200]) + "\n" for first in range(200)), encoding="utf-8")
