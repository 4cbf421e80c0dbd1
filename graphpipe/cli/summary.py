"""The few lines that end a run."""

import shlex
from pathlib import Path

from graphpipe.columns import aligned
from graphpipe.config.sample import SAMPLE_DIR
from graphpipe.engine.preview import StepPreview
from graphpipe.engine.record import RunRecord
from graphpipe.units import short_seconds

SAMPLE_NOTICE = (
    "This used the bundled sample. For your own model, set lang.tokens=, lang.lexicon= and lm.arpa=, "
    "or data_dir=."
)
_STAGES_A_LINE = 5
_FIRST_TOPICS = ("graph", "wer")

Row = tuple[str, str]


def summary_text(record: RunRecord, verbose: bool = False) -> str:
    """The result first, and then what needs attention."""
    notes = sorted(record.notes, key=lambda note: (*_FIRST_TOPICS, note.topic).index(note.topic))
    # Notes hold no paths, so the one that says how to load the graph has a placeholder.
    folder = shlex.quote(short_path(record.out)) if record.out else ""
    results = [(note.topic, note.text) for note in notes if note.kind == "result"]
    rows = [row for row in results if row[0] in _FIRST_TOPICS]
    if record.out:
        # The files of a subfolder are named once, as phones/.
        names = dict.fromkeys("".join(file.path.partition("/")[:2]) for file in record.outputs)
        rows.append(("out", f"{short_path(record.out)} ({', '.join(names)})"))
    rows += [(topic, text.replace("$OUT", folder)) for topic, text in results if topic == "load"]
    rows += [row for row in results if row[0] not in (*_FIRST_TOPICS, "load")]
    rows += [(note.topic, note.text) for note in notes if note.kind == "attention"]
    return aligned(rows) + (f"\n\n{aligned(_details(record))}" if verbose else "")


def _details(record: RunRecord) -> list[Row]:
    # The files of a folder have keys such as eval.emissions/a.npy, and share one line.
    read = {
        key.partition("/")[0]: Path(file.path).parent if "/" in key else Path(file.path)
        for key, file in record.inputs.items()
    }
    rows = [(key, short_path(path)) for key, path in read.items()]
    rows += [(note.topic, note.text) for note in record.notes if note.kind == "detail"]
    times = [
        f"{stage.name} {'cached' if stage.cached else short_seconds(stage.seconds)}"
        for stage in record.stages
    ]
    for first in range(0, len(times), _STAGES_A_LINE):
        rows.append(("" if first else "stages", ", ".join(times[first : first + _STAGES_A_LINE])))
    return rows


def changes_text(record: RunRecord) -> str:
    paths = {key: short_path(Path(file.path)) for key, file in record.inputs.items()}
    return "\n".join(f"{key} has changed since the saved run: {paths[key]}" for key in record.changed_inputs)


def preview_text(steps: list[StepPreview]) -> str:
    return aligned([(step.name, step.state, step.reason) for step in steps])


def short_path(path: Path) -> str:
    if path.is_relative_to(SAMPLE_DIR):
        return f"{path.relative_to(SAMPLE_DIR)} (sample)"
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
