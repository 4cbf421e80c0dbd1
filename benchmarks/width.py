"""Each feature with an empty cache, through the command line, Python and a sweep, on synthetic files."""

import argparse
import gzip
import random
import shutil
import sys
from pathlib import Path

from .harness import GRAPHPIPE, Bench, Workload, measure, print_header, print_row, synthetic_workload

_PYTHON = "import sys, graphpipe; graphpipe.run(sys.argv[1], *sys.argv[2:])"
_TOPOLOGIES = ("compact", "eesen", "minimal", "selfless")
_TARGETS = ("wenet", "paddlespeech", "funasr", "sherpa_onnx", "k2")
_TAGGED_WORD = "w100"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--sizes", type=float, nargs="+", default=[2e4, 2e6], help="n-grams of each LM")
    parser.add_argument("--only", nargs="+", default=[""], help="features whose names hold one of these")


def run(args: argparse.Namespace, bench: Bench) -> None:
    for ngrams in args.sizes:
        options = [
            "--ngrams",
            ngrams,
            "--words",
            int(ngrams**0.75),
            "--order",
            3,
            "--tokens",
            200,
            "--seed",
            7,
        ]
        workload = synthetic_workload(bench.folder / "files", *options)
        print_header(
            f"{ngrams:,.0f} n-grams", "Command line, s", "Python, s", "Sweep of one, s", "Peak MB", "MB out"
        )
        for name, (command, *settings) in features(workload, bench).items():
            if any(part in name for part in args.only):
                time_feature(name, command, [*workload.settings, *settings], bench)


def time_feature(name: str, command: str, settings: list[str], bench: Bench) -> None:
    direct = bench.cold([command, *settings])
    written = sum(path.stat().st_size for path in bench.out.glob("*")) / 1e6
    bench.clear()
    python = measure(
        [sys.executable, "-P", "-c", _PYTHON, command, *bench.command(settings)[1:]], bench.folder
    )
    sweep = bench.once([command, "-m", *settings])
    print_row(name, direct.seconds, python.seconds, sweep.seconds, round(direct.peak_mb), round(written))


def features(workload: Workload, bench: Bench) -> dict[str, list[str]]:
    files = write_further_files(workload, bench)
    phrases, without_arpa = files / "phrases.txt", "lm.arpa=null"
    as_fst = [without_arpa, f"lm.words={files}/parts/words.txt"]
    return {
        "plain": ["build"],
        "ARPA in gzip": ["build", f"lm.arpa={files}/lm.arpa.gz"],
        "binary G": ["build", *as_fst, f"lm.fst={files}/parts/G.fst"],
        "text G": ["build", *as_fst, f"lm.fst={files}/G.txt"],
        "L as the lexicon": ["build", f"lang.lexicon={files}/parts/L.fst"],
        "lm.text": ["build", without_arpa, f"lm.text={files}/text.txt"],
        "lm.order": ["build", "lm.order=2"],
        "lm.mix": ["build", f"lm.mix={phrases}"],
        "lm.prune": ["build", "lm.prune=1e-8"],
        "lm.scale": ["build", "lm.scale=0.5"],
        "slot": ["build", f"lm.arpa={files}/tagged.arpa", f"+slots.X={{file:{phrases},share:true}}"],
        "hotwords": ["build", f"hotwords.file={phrases}"],
        "silence": ["build", "lang.silence=t0"],
        **{f"topology={name}": ["build", f"topology={name}"] for name in _TOPOLOGIES},
        **{f"target={name}": ["build", f"target={name}"] for name in _TARGETS},
        "const FST": ["build", "export.fst_type=const"],
        "intermediates": ["build", "intermediates=[T,L,G,LG]"],
        "check": ["check"],
        "draw": ["draw"],
    }


def write_further_files(workload: Workload, bench: Bench) -> Path:
    folder, rng = workload.arpa.parent, random.Random(0)
    with workload.arpa.open("rb") as plain, gzip.open(folder / "lm.arpa.gz", "wb", compresslevel=6) as packed:
        shutil.copyfileobj(plain, packed)
    with workload.arpa.open() as plain, (folder / "tagged.arpa").open("w") as tagged:
        for fields in map(str.split, plain):
            print(*("<X_SLOT>" if field == _TAGGED_WORD else field for field in fields), file=tagged)
    words = [line.partition(" ")[0] for line in workload.lexicon.read_text().splitlines()]
    phrases = (" ".join(rng.choices(words, k=rng.randint(1, 3))) for _ in range(len(words) // 5))
    (folder / "phrases.txt").write_text("\n".join(phrases))
    draw_text = [sys.executable, "-P", Path(__file__).with_name("draw_text.py")]
    measure([*draw_text, workload.arpa, 20 * len(words), 0, folder / "text.txt"])
    parts = ["intermediates=[L,G]", f"out={folder}/parts", f"cache_dir={bench.cache}"]
    measure([GRAPHPIPE, *workload.settings, *parts])
    measure(["fstprint", folder / "parts/G.fst", folder / "G.txt"])
    return folder
