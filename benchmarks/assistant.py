"""A voice assistant: one graph with each user's address book, and a command grammar with rejection."""

import argparse
import json
from pathlib import Path
from typing import Any

from .harness import Bench, measure, print_header, print_row
from .speech_sets import SpeechSet

SLOTS = ["+slots=[en_date,en_time,en_money]", "+slots.CONTACT.runtime=true", "target=python"]
FIXED_WEIGHTS = ["lm.scale=1.4", "+slots.CONTACT.boost=3"]
# Chosen on `tune`, for an LM that also has the commands with an unknown name.
WEIGHTS_WITH_STRANGERS = [
    "lm.scale=2",
    "lm.unknown_cost=-9",
    "+slots.CONTACT.boost=3",
    "+slots.TIME.boost=1.5",
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--arpa", type=Path, required=True, help="an unpacked ARPA file")
    parser.add_argument("--tokens", type=Path, required=True, help="the model's vocab.json")
    parser.add_argument(
        "--assistant", type=Path, required=True, help="has tune.*, test.*, contacts and texts"
    )
    parser.add_argument("--speech", type=Path, required=True, help="has test.*: speech that is no command")


def run(args: argparse.Namespace, bench: Bench) -> None:
    import graphpipe

    folder, common = args.assistant.resolve(), [f"lang.tokens={args.tokens.resolve()}", *SLOTS]
    lm = [f"lm.arpa={args.arpa.resolve()}", "lm.prune=1e-7", "open_vocabulary=true"]
    commands, strangers = folder / "domain.txt", bench.folder / "strangers.txt"
    tagged = [line for line in commands.read_text(encoding="utf-8").splitlines() if "<CONTACT_SLOT>" in line]
    strangers.write_text("\n".join(tagged).replace("<CONTACT_SLOT>", "<unk> <unk>"), encoding="utf-8")
    mix = f"{{text:{commands},weight:0.3}}"
    wider_mix = f"{mix},{{text:{strangers},weight:0.1}}"
    lists = bench.folder / "lists.jsonl"
    rows = (
        {"id": row["id"], "slots": {"CONTACT": str(contacts(folder, row))}} for row in truth(folder, "tune")
    )
    lists.write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    tuning = [
        "tune",
        f"eval.emissions={folder}/tune.npz",
        f"eval.text={folder}/tune.text",
        f"eval.lists={lists}",
    ]

    print_header("Graph", "Seconds", "WER", "Contacts", "Times, dates, amounts", "Contacts in other speech")
    for words, mixed in ((FIXED_WEIGHTS, mix), (tuning, mix), (WEIGHTS_WITH_STRANGERS, wider_mix)):
        built = measure(bench.command([*words, *common, *lm, f"lm.mix=[{mixed}]"]))
        chosen = [
            f"{key}={value}" for key, value in bench.figures("tune").get("best", {}).items() if key != "wer"
        ]
        print_row(
            " ".join(chosen or words),
            built.seconds,
            *slot_figures(heard(graphpipe.Recognizer(bench.out), folder)),
        )

    measure(bench.command([*common, f"lm.grammar={folder}/commands.gram"]))
    recognizer = graphpipe.Recognizer(bench.out)
    results = heard(recognizer, folder)
    context = recognizer.context({"CONTACT": contacts(folder, results[0][0])})
    other = recognizer.decode_batch(SpeechSet.read(args.speech.resolve(), "test").scores.values(), context)
    print_header("With the grammar alone", "Exact", "Taken as another command")
    for kind in ("seen", "unseen", "stranger", "dictation"):
        texts = [(row["text"], result.text) for row, result in results if row["kind"] == kind]
        wrong = [bool(text) and text != said for said, text in texts]
        print_row(kind, share([said == text for said, text in texts]), share(wrong))
    print_row("other speech", "", share([not result.rejected for result in other]))


def truth(folder: Path, name: str) -> list[dict[str, Any]]:
    return list(map(json.loads, (folder / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()))


def contacts(folder: Path, row: dict[str, Any]) -> Path:
    return folder / "contacts" / f"{row['user']}.txt"


def heard(recognizer: Any, folder: Path) -> list[tuple[dict[str, Any], Any]]:
    import numpy as np

    rows = truth(folder, "test")
    books = {contacts(folder, row) for row in rows}
    contexts = {book: recognizer.context({"CONTACT": book}) for book in books}
    with np.load(folder / "test.npz") as scores:
        return [(row, recognizer.decode(scores[row["id"]], contexts[contacts(folder, row)])) for row in rows]


def slot_figures(results: list[tuple[dict[str, Any], Any]]) -> list[object]:
    """A slot counts if its written form is exact."""
    from rapidfuzz.distance import Levenshtein

    errors = sum(Levenshtein.distance(row["text"].split(), result.text.split()) for row, result in results)
    found: dict[bool, list[bool]] = {True: [], False: []}
    for row, result in results:
        written = {(slot.name, slot.written) for slot in result.slots}
        for slot in row["slots"]:
            if slot["name"] != "CONTACT" or row["kind"] != "stranger":
                found[slot["name"] == "CONTACT"].append((slot["name"], slot["written"]) in written)
    others = [result for row, result in results if row["kind"] in ("stranger", "dictation")]
    false_alarms = [any(slot.name == "CONTACT" for slot in result.slots) for result in others]
    rate = 100 * errors / sum(len(row["text"].split()) for row, _ in results)
    return [rate, share(found[True]), share(found[False]), share(false_alarms)]


def share(flags: list[bool]) -> str:
    return f"{sum(flags)} of {len(flags)}"
