"""`explain`, `draw` and `check` with run-time slots and each utterance's lists. The search is the oracle."""

import json
import re

import numpy as np
import pytest

from graphpipe import Recognizer
from graphpipe.engine.registry import registered_stages
from graphpipe.engine.stage import Stage
from graphpipe.errors import ConfigError

TOKENS = ["<blk>", "|", *"abcdefghijklmnopqrstuvwxyz", "SIL"]
SENTENCES = "call <CONTACT> now\ncall <CONTACT>\nplay the song now\nplay some jazz\nthe cat sat\n"
LISTS = {
    "slots": {"CONTACT": {"jo ann": 3, "jo": 1, "bob": 1}},
    "hotwords": {"zydeco": 4, "some zydeco now": 6, "the song": 2, "song": 1, "ann now": None},
}


@pytest.fixture
def task(tmp_path):
    files = {"tokens.txt": "\n".join(TOKENS), "lm.txt": SENTENCES, "fixed.txt": "mum\ndad\n"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    return {
        "lang.tokens": str(tmp_path / "tokens.txt"),
        "lang.auto_spell": True,
        "lm.text": str(tmp_path / "lm.txt"),
        "slots": {"CONTACT": {"runtime": True, "file": str(tmp_path / "fixed.txt"), "boost": 1}},
        "target": "python",
        "report": False,
    }


def spoken(text):
    columns = [column for each in text.replace(" ", "|") + "|" for column in (TOKENS.index(each), 0)]
    return np.where(np.arange(len(TOKENS)) == np.array(columns)[:, None], 0, -40).astype(np.float32)


def with_speech(task, folder, said, written):
    np.savez(folder / "speech.npz", one=spoken(said))
    (folder / "text").write_text(f"one {written}\n")
    (folder / "lists.jsonl").write_text(json.dumps({"id": "one", **LISTS}))
    files = {"eval.emissions": "speech.npz", "eval.text": "text", "eval.lists": "lists.jsonl"}
    return task | {key: str(folder / name) for key, name in files.items()}


def printed(run, settings, *arguments, command="explain"):
    return run(settings | {"arguments": list(arguments)}, command).printouts[0].text


def total_in(text):
    return float(re.search(r"^total +(\S+)", text, re.MULTILINE)[1])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"lm.scale": 0.6, "lm.word_bonus": 0.7, "open_vocabulary": True},
        {"lang.silence": "SIL", "mark_slots": True},
    ],
    ids=["plain", "weights", "silence"],
)
@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("call jo ann now", ["slot CONTACT", "hotword"]),
        ("call mum", ["slot CONTACT"]),
        ("play some zydeco now", ["hotword that the LM lacks here", "hotword"]),
        ("play the song", ["hotword"]),
    ],
)
def test_the_reference_costs_what_the_search_pays(run, task, tmp_path, options, text, parts):
    shown = printed(run, with_speech(task | options, tmp_path, text, text), "one")
    reference, winner = (line.split(maxsplit=4)[1:] for line in shown.splitlines()[1:3])
    assert reference[3] == winner[3] == text
    assert list(map(float, reference[:3])) == pytest.approx(list(map(float, winner[:3])), abs=2e-3)
    assert total_in(shown) == pytest.approx(float(winner[1]), abs=2e-3)
    assert all(f"  {part}\n" in shown for part in parts) and "<silence>" not in shown
    if "lm.word_bonus" in options:
        # A new word's cost is the median of G's, which has the bonus in it.
        assert shown.count("word bonus") == len(text.split()) - text.count("zydeco")


def test_a_name_that_the_list_lacks_is_blamed_on_the_vocabulary(run, task, tmp_path):
    shown = printed(run, with_speech(task, tmp_path, "call bob now", "call rob now"), "one")
    assert "Blame: vocabulary. [rob]" in shown and "The run-time slot CONTACT can come here" in shown
    assert re.search(r"The winner's words:.*\nbob .*slot CONTACT", shown, re.DOTALL)


def test_a_sentence_has_the_fixed_phrases_and_the_tag(run, task):
    cost = Recognizer(run(task).out).decode(spoken("call dad now")).cost
    assert total_in(printed(run, task, "call dad now")) == pytest.approx(cost, abs=2e-3)
    assert total_in(printed(run, task, "call <CONTACT> now")) == pytest.approx(cost - np.log(2), abs=2e-3)
    assert "The run-time slot CONTACT can come here" in printed(run, task, "call jo now")


def test_drawings(run, task):
    task["draw.format"] = "dot"
    assert "slot CONTACT" in printed(run, task, "call dad now", command="draw")
    assert ":runtime" in printed(run, task, "call <CONTACT>", command="draw")
    assert ":runtime" in printed(run, task | {"draw.graph": "G"}, command="draw")
    assert "Without the run-time slots" in printed(
        run, task | {"draw.graph": "LG"}, "the cat", command="draw"
    )


def test_check_reads_the_lists(run, task, tmp_path):
    (tmp_path / "fixed.txt").write_text("mum\n李\n")
    shown = printed(run, task, command="check")
    assert "only target=python can do: CONTACT" in shown and "dropped: 李" in shown
    task = with_speech(task, tmp_path, "call jo", "call jo")
    (tmp_path / "lists.jsonl").write_text('{"id": "one", "slots": {"CONTACTS": ["jo"]}}')
    with pytest.raises(ConfigError, match="no run-time slot CONTACTS"):
        run(task, "check")


def test_a_plugin_on_tlg_gets_a_warning(run, task, monkeypatch):
    class ChangeTLG(Stage):
        name, gives = "change_TLG", ("TLG",)

        def run(self, TLG):
            return TLG

    assert "plugin" not in [note.topic for note in run(task).notes]
    stages = (*registered_stages(), ChangeTLG)
    monkeypatch.setattr("graphpipe.config.schema.registered_stages", lambda: stages)
    assert any("a plugin changes TLG" in note.text for note in run(task).notes)
