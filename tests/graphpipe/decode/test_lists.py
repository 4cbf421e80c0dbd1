"""Names as people write them, written forms and negative boosts, built in and at run time alike."""

import json
import random
from string import ascii_lowercase

import numpy as np
import pytest

import graphpipe
from graphpipe import Recognizer
from graphpipe.errors import InputError
from tests.support.emissions import clear_speech
from tests.support.graphs import Graph
from tests.support.recognizers import (
    LETTERS,
    PIECES,
    brute_force,
    costs_of,
    noise,
    recognizer_of,
    spelled_task,
)

pytestmark = pytest.mark.bounds
TOKENS = ["<blk>", "|", "'", *ascii_lowercase]
BOOK = """My contacts
Name,Say,Phone
José García,,1
O’Fallon,,2
St. Louis,,3
Winston-Salem,,4
Jane Doe,Mom,5
"""
COLUMNS = {"spoken": "Say", "written": "Name"}
NAMES = {
    "jose garcia": "José García",
    "o'fallon": "O’Fallon",
    "st louis": "St. Louis",
    "winston salem": "Winston-Salem",
    "mom": "Jane Doe",
}


@pytest.fixture
def keys(tmp_path):
    (tmp_path / "tokens.txt").write_text("\n".join(TOKENS))
    (tmp_path / "text.txt").write_text("call <NAME_SLOT> now\ncall home\ncall the café\n")
    (tmp_path / "book.csv").write_text(BOOK)
    return {
        "lang.tokens": str(tmp_path / "tokens.txt"),
        "lm.text": str(tmp_path / "text.txt"),
        "report": False,
    }


def speech(text, tokens=TOKENS):
    return clear_speech(tokens, text.replace(" ", "|"))


@pytest.mark.parametrize("as_slot", [True, False])
@pytest.mark.parametrize("built_in", [True, False])
def test_names_are_heard_in_plain_letters_and_come_out_as_written(run, keys, tmp_path, built_in, as_slot):
    table = {"file": str(tmp_path / "book.csv"), "columns": COLUMNS}
    keys |= {"target": "python", "slots": {"NAME": table if built_in and as_slot else {"runtime": True}}}
    if built_in and not as_slot:
        keys |= {"hotwords.file": table["file"], "hotwords.columns": COLUMNS}
    recognizer = Recognizer(run(keys).out)
    lists = {} if built_in else {"slots": {"NAME": table}} if as_slot else {"hotwords": table}
    context = recognizer.context(**lists)
    assert not context.dropped
    for spoken, written in NAMES.items():
        result = recognizer.decode(speech(f"call {spoken} now"), context)
        assert (result.text, result.written) == (f"call {spoken} now", f"call {written} now")
    assert recognizer.decode(speech("call winstonsalem now"), context).written == "call Winston-Salem now"
    result = recognizer.decode(speech("call the cafe"), context)
    assert (result.text, result.written) == ("call the cafe", "call the café")


@pytest.mark.parametrize(("written_forms", "mom"), [(False, "Mom"), (True, "Jane Doe")])
@pytest.mark.parametrize("built_in", [True, False])
def test_hypotheses_have_names_as_typed(run, keys, tmp_path, built_in, written_forms, mom):
    np.savez(tmp_path / "e.npz", a=speech("call jose garcia now"), b=speech("call mom now"))
    keys |= {"eval.emissions": str(tmp_path / "e.npz"), "written_forms": written_forms}
    if built_in:
        keys["slots"] = {"NAME": {"file": str(tmp_path / "book.csv"), "columns": COLUMNS}}
    else:
        lines = [{"id": each, "slots": {"NAME": {"file": "book.csv", "columns": COLUMNS}}} for each in "ab"]
        (tmp_path / "lists.jsonl").write_text("\n".join(map(json.dumps, lines)))
        keys |= {"slots": {"NAME": {"runtime": True}}, "eval.lists": str(tmp_path / "lists.jsonl")}
        keys["target"] = "python"
    assert (run(keys).out / "hyp.txt").read_text() == f"a call José García now\nb call {mom} now\n"


def test_a_model_keeps_its_own_letters_and_no_other_script_is_romanized(run, keys, tmp_path):
    tokens = [*TOKENS, "é"]
    (tmp_path / "tokens.txt").write_text("\n".join(tokens))
    recognizer = Recognizer(run(keys | {"target": "python", "slots": {"NAME": {"runtime": True}}}).out)
    context = recognizer.context(slots={"NAME": ["José García", "Łukasz Yılmaz", "王伟", "Иван", "R2-D2"]})
    assert [entry.phrase for entry in context.dropped] == ["王伟", "Иван", "R2-D2"]
    for spoken in ("josé garcia", "lukasz yilmaz"):
        assert recognizer.decode(speech(f"call {spoken} now", tokens), context).slots[0].spoken == spoken


def test_a_list_that_loses_most_is_refused_unless_that_is_allowed(run, keys, tmp_path):
    (tmp_path / "list.txt").write_text("王伟\n李娜\nann\n")
    file = str(tmp_path / "list.txt")
    with pytest.raises(InputError, match=r"(?s)2 of the 3 .*drop_unspellable=true"):
        run(keys | {"slots": {"NAME": file}})
    keys["slots"] = {"NAME": {"file": file, "drop_unspellable": True}}
    with pytest.raises(InputError, match=r"(?s)2 of 3 .*lang.allow_loss=true"):
        run(keys | {"hotwords.file": file})
    out = run(keys | {"hotwords.file": file, "lang.allow_loss": True}).out
    assert len((out / "dropped_hotwords.txt").read_text().splitlines()) == 2


@pytest.mark.parametrize("seed", range(12))
def test_a_sentence_costs_what_it_did_less_the_boosts_of_either_sign(run, tmp_path, seed):
    tokens, rng = [LETTERS, PIECES][seed % 2], random.Random(seed)
    settings, scores = (
        spelled_task(tmp_path, seed, tokens),
        noise(seed, 5 if seed % 2 == 0 else 4, len(tokens)),
    )
    plain = brute_force(Graph.of(run(settings).out), scores)
    sentences = [text.split() for text in plain if text]
    phrases = (words[rng.randrange(len(words)) :][:3] for words in rng.choices(sentences, k=6))
    boosts = {" ".join(words): rng.choice([-7, -2, -1, 3]) for words in phrases}

    def gain(words):
        runs = (" ".join(words[i:j]) for j in range(len(words) + 1) for i in range(j))
        return sum(boosts.get(each, 0) for each in runs)

    expected = pytest.approx({text: cost - gain(text.split()) for text, cost in plain.items()}, abs=5e-3)
    (tmp_path / "hot.txt").write_text("".join(f"{phrase}\t{boost}\n" for phrase, boost in boosts.items()))
    built_in = settings | {"hotwords.file": str(tmp_path / "hot.txt")}
    assert brute_force(Graph.of(run(built_in).out), scores) == expected
    assert costs_of(recognizer_of(run, built_in).decode(scores, nbest=5000)) == expected
    recognizer = recognizer_of(run, settings)
    assert costs_of(recognizer.decode(scores, recognizer.context(hotwords=boosts), nbest=5000)) == expected


def test_columns_are_added_to_a_slot_that_is_given_as_a_path(keys, tmp_path):
    words = [f"+slots.NAME={tmp_path / 'book.csv'}", "+slots.NAME.columns.spoken=name"]
    graphpipe.build(keys, *words, {"out": tmp_path / "out", "cache_dir": tmp_path / "cache"})
    assert {"García", "Doe"} <= set((tmp_path / "out/words.txt").read_text().split())
