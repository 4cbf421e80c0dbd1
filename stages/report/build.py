"""The sections on what went into the graph and how it was made."""

import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from graphpipe.engine.record import FileRecord, RunRecord, StageRecord
from graphpipe.html.charts import bar
from graphpipe.html.page import Html, folded, remark, section, table, tag
from graphpipe.notes import Note
from graphpipe.units import counted, short_count, short_seconds, short_size

# Notes on these topics are shown by other sections.
_BELOW_STAGES = frozenset({"decode", "load"})
_SHOWN_ELSEWHERE = _BELOW_STAGES | {"G", "LG", "graph", "recall", "slots", "tune", "wer"}
_CHECKSUM_DIGITS = 10
# A stage that makes no graph is folded away if it takes less than this share of the time.
_MINOR_SHARE = 0.02


def inputs_section(record: RunRecord) -> Html:
    files_by_key = defaultdict(list)
    first_keys = {file.path: key for key, file in reversed(record.inputs.items())}
    for key, file in sorted((key, record.inputs[key]) for key in first_keys.values()):
        # The files of a folder have the keys KEY/NAME.
        files_by_key[key.partition("/")[0]].append(file)
    rows = (_input_row(key, files) for key, files in files_by_key.items())
    return section(
        "Inputs and fit",
        table(["key", "file", "size", "SHA-256"], rows, numeric=["size", "SHA-256"]),
        _notes_list(note for note in record.notes if note.topic not in _SHOWN_ELSEWHERE),
    )


def _input_row(key: str, files: list[FileRecord]) -> list[object]:
    size, path = short_size(sum(file.size for file in files)), Path(files[0].path)
    if len(files) > 1:
        name = tag("span", f"{path.parent.name}/ ({len(files):,} files)", title=path.parent)
        return [tag("code", key), name, size, ""]
    checksum = tag("code", files[0].sha256[:_CHECKSUM_DIGITS], title=files[0].sha256)
    return [tag("code", key), tag("span", path.name, title=path), size, checksum]


def _notes_list(notes: Iterable[Note]) -> Html:
    items = []
    for note in notes:
        topic = tag("span", note.topic, class_="badge bad") if note.kind == "attention" else note.topic
        items += [tag("dt", topic), tag("dd", note.text)]
    return tag("dl", *items)


def stages_section(record: RunRecord) -> Html:
    times = [stage.seconds for stage in record.stages]
    major: list[list[object]] = []
    minor: list[list[object]] = []
    for stage in record.stages:
        shown = tag("span", "cached", class_="badge") if stage.cached else bar(stage.seconds, max(times))
        size = _graph_size(stage)
        is_major = any(size) or stage.seconds >= _MINOR_SHARE * sum(times)
        (major if is_major else minor).append([stage.name, shown, short_seconds(stage.seconds), *size])
    numeric = ["time", "states", "arcs"]
    head = ["stage", "", *numeric]
    rest = folded(counted(len(minor), "quicker stage"), table(head, minor, numeric)) if minor else None
    notes = _notes_list(note for note in record.notes if note.topic in _BELOW_STAGES)
    return section("Stages", table(head, major, numeric), rest, notes)


def _graph_size(stage: StageRecord) -> list[str]:
    """The size of the graph that the stage made, if it made one."""
    for note in reversed(stage.notes):
        if {"states", "arcs"} <= note.figures.keys() and "slot" not in note.figures:
            return [short_count(note.figures["states"]), short_count(note.figures["arcs"])]
    return ["", ""]


def slots_section(record: RunRecord) -> Html | None:
    notes = [note for note in record.notes if note.topic == "slots"]
    slots = [note.figures for note in notes if "states" in note.figures and "slot" in note.figures]
    if not slots:
        return None
    counts = ["states", "arcs", "copies", "dropped"]
    rows = (
        [
            slot["slot"],
            slot["format"] + ", shared" * slot["shared"],
            *(f"{slot[name]:,}" for name in counts),
            f"{slot['boost']:g}",
        ]
        for slot in slots
    )
    return section(
        "Slots",
        table(["slot", "format", *counts, "boost"], rows, [*counts, "boost"]),
        *(remark(note.text) for note in notes if note.figures not in slots),
    )


def settings_section(record: RunRecord) -> Html:
    rows = (
        [
            tag("code", key),
            tag("code", value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)),
        ]
        for key, value in record.config.items()
        if value is not None
    )
    return section("Settings", folded("Every key of this run", table(["key", "value"], rows)))
