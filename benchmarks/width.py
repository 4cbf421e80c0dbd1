"""Each feature with an empty cache, through the command line, Python and a sweep, on synthetic files."""

import argparse
import gzip
import json
import random
import shutil
import sys
from itertools import count, islice
from pathlib import Path

from .harness import FOLDER, GRAPHPIPE, Bench, Workload, measure, print_header, print_row, synthetic_workload
from .recipe import read_fields

_PYTHON = """
import sys, graphpipe
command, *words = sys.argv[1:]
graphpipe.run(command, *(w for w in words if "=" in w), arguments=[w for w in words if "=" not in w])
"""
_TOPOLOGIES = ("compact", "eesen", "minimal", "selfless")
_TARGETS = ("wenet", "paddlespeech", "funasr", "sherpa_onnx", "k2", "python")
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
    speech = [f"eval.emissions={files}/emissions", f"eval.text={files}/transcripts.txt"]
    letters = [f"lang.tokens={files}/letters.txt", "lang.lexicon=null"]
    _, *sentence = read_fields(files / "transcripts.txt")[0]

    def slot(name: str) -> list[str]:
        return ["build", f"lm.arpa={files}/tagged.arpa", f"+slots.X={{file:{files}/{name},share:true}}"]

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
        "slot from a list": slot(phrases.name),
        "slot from JSGF": slot("phrases.gram"),
        "slot from OpenFst": slot("phrases.fst.txt"),
        "slot from ARPA": slot("slot/lm.arpa"),
        "letters, no lexicon": ["build", *letters],
        "letters, open vocabulary": ["build", *letters, "open_vocabulary=true"],
        "slot from CSV, written forms": [
            *slot("phrases.csv"),
            "+slots.X.columns={spoken:spoken,written:written}",
            "written_forms=true",
        ],
        "run-time slot and hotwords, decode": [
            "decode",
            f"lm.arpa={files}/tagged.arpa",
            "+slots.X.runtime=true",
            "target=python",
            *speech,
            f"eval.lists={files}/lists.jsonl",
        ],
        "lm.grammar": ["build", without_arpa, f"lm.grammar={files}/phrases.gram"],
        "lm.unit=token": [
            "build",
            without_arpa,
            *letters,
            f"lm.text={files}/text.txt",
            "lm.unit=token",
            "lm.order=6",
        ],
        "max_graph_size": ["build", f"max_graph_size={workload.arpa.stat().st_size}"],
        "hotwords": ["build", f"hotwords.file={phrases}"],
        "silence": ["build", "lang.silence=t0"],
        **{f"topology={name}": ["build", f"topology={name}"] for name in _TOPOLOGIES},
        **{f"target={name}": ["build", f"target={name}"] for name in _TARGETS},
        "const FST": ["build", "export.fst_type=const"],
        "intermediates": ["build", "intermediates=[T,L,G,LG]"],
        "check": ["check"],
        "lm": ["lm", "lm.prune=1e-8"],
        "decode": ["decode", *speech],
        "tune": ["tune", *speech],
        "explain": ["explain", " ".join(sentence)],
        "draw": ["draw"],
    }


def write_further_files(workload: Workload, bench: Bench) -> Path:
    folder, rng = workload.arpa.parent, random.Random(0)
    with workload.arpa.open("rb") as plain, gzip.open(folder / "lm.arpa.gz", "wb", compresslevel=6) as packed:
        shutil.copyfileobj(plain, packed)
    with workload.arpa.open() as plain, (folder / "tagged.arpa").open("w") as tagged:
        for fields in map(str.split, plain):
            print(*("<X_SLOT>" if field == _TAGGED_WORD else field for field in fields), file=tagged)
    words = [row[0] for row in read_fields(workload.lexicon)]
    phrases = [rng.choices(words, k=rng.randint(1, 3)) for _ in range(len(words) // 5)]
    write_grammars(phrases, folder, bench)
    letters = ["<blk>", "|", *sorted(set("".join(words)))]
    (folder / "letters.txt").write_text("".join(f"{name} {n}\n" for n, name in enumerate(letters)))
    draw_text = [sys.executable, "-P", FOLDER / "draw_text.py"]
    measure([*draw_text, workload.arpa, 20 * len(words), 0, folder / "text.txt"])
    speak = [sys.executable, "-m", "benchmarks.synthetic_speech", workload.tokens, workload.lexicon]
    measure([*speak, folder / "text.txt", folder], FOLDER.parent)
    lists = {"hotwords": list(map(" ".join, phrases[:100])), "slots": {"X": "phrases.txt"}}
    rows = (json.dumps({"id": row[0]} | lists) for row in read_fields(folder / "transcripts.txt"))
    (folder / "lists.jsonl").write_text("\n".join(rows))
    parts = ["intermediates=[L,G]", f"out={folder}/parts", f"cache_dir={bench.cache}"]
    measure([GRAPHPIPE, *workload.settings, *parts])
    measure(["fstprint", folder / "parts/G.fst", folder / "G.txt"])
    return folder


def write_grammars(phrases: list[list[str]], folder: Path, bench: Bench) -> None:
    """The same phrases in each format that a slot can have."""
    lines = [" ".join(words) for words in phrases]
    (folder / "phrases.txt").write_text("\n".join(lines))
    (folder / "phrases.csv").write_text(
        "spoken,written\n" + "".join(f"{line},{line.upper()}\n" for line in lines)
    )
    (folder / "phrases.gram").write_text(f"#JSGF V1.0;\ngrammar x;\npublic <x> = {' | '.join(lines)};\n")
    with (folder / "phrases.fst.txt").open("w") as file:
        states = count(2)
        for words in phrases:
            path = [0, *islice(states, len(words) - 1), 1]
            file.writelines(f"{path[n]} {path[n + 1]} {word} {word}\n" for n, word in enumerate(words))
        file.write("1\n")
    places = [f"out={folder}/slot", f"cache_dir={bench.cache}"]
    measure([GRAPHPIPE, "lm", f"lm.text={folder}/phrases.txt", *places])
