"""The few lines that end a run."""

from graphpipe.engine.record import RunRecord

SAMPLE_NOTICE = (
    "This used the bundled sample. For your own model, set lang.tokens=, lang.lexicon= and lm.arpa=, "
    "or data_dir=."
)


def summary_text(record: RunRecord) -> str:
    rows = [("read", f"{key}: {file.path}") for key, file in record.inputs.items()]
    rows += [(note.topic, note.text) for note in record.notes]
    times = [f"{s.name} {'cached' if s.cached else f'{s.seconds:.2f} s'}" for s in record.stages]
    rows.append(("stages", ", ".join(times)))
    if record.out:
        rows.append(("out", f"{record.out} ({', '.join(file.path for file in record.outputs)})"))
    width = max(len(topic) for topic, _ in rows)
    lines = [f"{topic:{width}}  {text}" for topic, text in rows]
    if record.used_sample:
        lines.append(SAMPLE_NOTICE)
    return "\n".join(lines)
