"""Recall, precision and false alarms of slots and hotwords, and the other figures that slots change."""

import json
import re
from pathlib import Path

import pytest

from tests.support.emissions import clear_speech, sample_settings, write_test_set
from tests.support.spelled import LETTERS, write_task

WORDS = ("<s>", "</s>", "ab", "cab", "dad", "<NAME>")


@pytest.fixture
def task(tmp_path):
    """Settings for {id: (what the model hears, the transcript)}, and for each id's lists."""

    def task(utterances, lists=None, words=WORDS):
        emissions = {
            u: clear_speech(LETTERS, f"{heard} ".replace(" ", "|")) for u, (heard, _) in utterances.items()
        }
        settings = write_task(tmp_path, LETTERS, {(word,): (-1, None) for word in words})
        settings |= write_test_set(tmp_path, emissions, {u: said for u, (_, said) in utterances.items()})
        if lists:
            rows = (json.dumps({"id": utterance, **own}) for utterance, own in lists.items())
            (tmp_path / "lists.jsonl").write_text("\n".join(rows))
            settings["eval.lists"] = str(tmp_path / "lists.jsonl")
        return settings | {"target": "python"}

    return task


def tallies_of(record):
    return {
        note.figures["name"]: tuple(note.figures[key] for key in ("said", "right", "false_alarms"))
        for note in record.notes
        if note.topic == "recall"
    }


@pytest.mark.parametrize("is_runtime", [False, True])
@pytest.mark.parametrize("unit", ["word", "character"])
def test_slots_are_counted_against_the_parse_of_the_transcript(run, task, tmp_path, is_runtime, unit):
    names = ["bad cad", "dab"]
    (tmp_path / "names.txt").write_text("\n".join(names))
    utterances = {
        "right": ("ab bad cad", "ab BAD CAD"),
        "missed": ("dad", "dab"),
        "another": ("dab cab", "bad cad cab"),
        "stranger": ("ab dab", "ab bbb"),
        "twice": ("dab ab dab", "dab ab dab"),
    }
    lists = {name: {"slots": {"NAME": names}} for name in utterances} if is_runtime else None
    slot = {"runtime": True} if is_runtime else str(tmp_path / "names.txt")
    record = run(task(utterances, lists) | {"slots": {"NAME": slot}, "eval.unit": unit})
    assert tallies_of(record) == {"NAME": (5, 3, 2)}
    assert (record.figures("recall")["recall"], record.figures("recall")["precision"]) == (60, 60)
    perplexity = record.figures("perplexity")
    assert (perplexity["words"], perplexity["unknown_words"]) == (10, 1)
    assert perplexity["perplexity"] == pytest.approx(10)
    if unit == "word":
        assert record.figures("oov")["count"] == 1
        assert "[NAME bad cad]" in re.sub("<.*?>", "", (record.out / "report.html").read_text())


def test_what_counts_as_said_follows_each_utterances_list_but_not_the_boost(run, task):
    utterances = {"mine": ("dab", "dab"), "theirs": ("ab", "dab"), "plain": ("ab", "ab")}
    lists = {"mine": {"slots": {"NAME": ["dab"]}}, "plain": {"slots": {"NAME": ["ab", "dab"]}}}
    for boost, false_alarms in ((0, 0), (3, 1)):
        record = run(task(utterances, lists) | {"slots": {"NAME": {"runtime": True, "boost": boost}}})
        assert tallies_of(record) == {"NAME": (1, 1, false_alarms)}


def test_a_grammars_rejection_paths_hide_no_slot(run, task, tmp_path):
    (tmp_path / "commands.txt").write_text("ab <NAME_SLOT>\ncab")
    lists = {name: {"slots": {"NAME": ["dab"]}} for name in ("command", "other")}
    settings = task({"command": ("ab dab", "ab dab"), "other": ("cab", "dad dab")}, lists)
    settings |= {"lm.arpa": None, "lm.grammar": str(tmp_path / "commands.txt")}
    assert tallies_of(run(settings | {"slots": {"NAME": {"runtime": True, "boost": 3}}})) == {
        "NAME": (1, 1, 0)
    }


def test_a_slot_inside_another_is_counted_too(run, task, tmp_path):
    (tmp_path / "outer.txt").write_text("bad <INNER>")
    (tmp_path / "inner.txt").write_text("dab\ncad")
    slots = {"NAME": str(tmp_path / "outer.txt"), "INNER": str(tmp_path / "inner.txt")}
    record = run(task({"u": ("bad dab", "bad dab"), "v": ("bad cad ab", "bad dab ab")}) | {"slots": slots})
    assert tallies_of(record) == {"NAME": (2, 1, 1), "INNER": (2, 1, 1)}
    assert record.figures("perplexity")["words"] == 3


def test_a_text_without_ids_or_speech_has_its_slots_found(run, task, tmp_path):
    (tmp_path / "names.txt").write_text("bad cad")
    (tmp_path / "plain.txt").write_text("ab bad cad\ncab bad\n")
    settings = task({"u": ("ab", "ab")}) | {"eval.emissions": None, "eval.text": str(tmp_path / "plain.txt")}
    figures = run(settings | {"slots": {"NAME": str(tmp_path / "names.txt")}}).figures("perplexity")
    assert (figures["words"], figures["unknown_words"]) == (4, 1)


def test_hotwords_of_the_graph_and_of_the_utterance_split_the_error_rate(run, task, tmp_path):
    (tmp_path / "hotwords.txt").write_text("Bád Cad\n", encoding="utf-8")
    utterances = {
        "right": ("ab bad cad", "ab bad cad"),
        "missed": ("dad ab", "dab ab"),
        "inserted": ("cab dab", "cab"),
        "unlisted": ("dad", "dab"),
    }
    lists = {"missed": {"hotwords": ["dab"]}, "inserted": {"hotwords": ["dab"]}}
    settings = task(utterances, lists, WORDS[:-1]) | {"hotwords.file": str(tmp_path / "hotwords.txt")}
    record = run(settings | {"hotwords.boost": 1})
    assert tallies_of(record) == {"hotwords": (2, 1, 1)}
    assert record.figures("wer")["b_wer"] == pytest.approx(100 * 2 / 3)
    assert record.figures("wer")["u_wer"] == 25


def test_a_rate_on_the_tuning_set_is_labelled_also_in_a_later_decode(run, tmp_path):
    tuned = run(sample_settings() | {"target": "python"}, "tune")
    assert "on the tuning set" in next(note.text for note in tuned.notes if note.topic == "wer")
    assert "WER on the tuning set" in (tuned.out / "report.html").read_text()
    assert run(tuned.config, "decode").figures("wer")["on_tuning_set"]
    (tmp_path / "other").write_text(Path(tuned.inputs["eval.text"].path).read_text().partition("\n")[0])
    other = run(tuned.config | {"eval.text": str(tmp_path / "other")}, "decode")
    assert not other.figures("wer")["on_tuning_set"]
