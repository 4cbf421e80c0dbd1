from graphpipe.cli.summary import summary_text
from graphpipe.engine.record import RunRecord, StageRecord
from graphpipe.notes import collect_notes, detail, note, warn


def test_the_result_comes_first_then_what_needs_attention_and_details_only_on_request(tmp_path):
    with collect_notes() as notes:
        warn("dropped", "3 words")
        note("warning", "odd")
        detail("G", "5 states")
        note("plugin", "its own line")
        note("load", "run $OUT")
        note("wer", "4%")
        note("graph", "TLG.fst")
    record = RunRecord("build", {}, False, stages=[StageRecord("LG", True, 0, {}, notes)], out=tmp_path)
    short = summary_text(record)
    topics = [line.split()[0] for line in short.splitlines()]
    assert topics == ["graph", "wer", "out", "load", "plugin", "dropped", "warning"]
    assert f"run {tmp_path}" in short
    details = summary_text(record, verbose=True).removeprefix(short)
    assert details.split() == ["G", "5", "states", "stages", "LG", "cached"]


def test_a_large_experiment_has_a_short_summary(cli):
    assert len(cli("+experiment=five_slots", "+eval=bpe500").stdout.splitlines()) <= 15
