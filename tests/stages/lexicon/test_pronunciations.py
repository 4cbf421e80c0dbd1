"""lang.g2p and lang.extra_lexicon, as users meet them."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import graphpipe
from graphpipe.config.sample import SAMPLE_DIR
from graphpipe.errors import GraphpipeError
from tests.support.command import computed
from tests.support.hybrid import HybridModel

LEXICON = SAMPLE_DIR / "lang_phone/lexicon.txt"
G2P = {"lang.g2p": True}


@pytest.fixture
def settings(tmp_path):
    files = {
        "text": "play blandet music\ncall <NAME>\nplay some jazz\nplay some music r2d2\n",
        "names": "Márten-Tosk\nplay\njazz\n",
        "hot": "grindle music\nsome jazz\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    return {
        "lang.tokens": SAMPLE_DIR / "lang_phone/tokens.txt",
        "lang.lexicon": LEXICON,
        "data_dir": SAMPLE_DIR,
        "lm.text": tmp_path / "text",
        "slots": {"NAME": str(tmp_path / "names")},
        "hotwords.file": tmp_path / "hot",
    }


def guesses_in(out):
    return dict(line.split(" ", 1) for line in (out / "guessed_lexicon.txt").read_text().splitlines())


def test_each_message_on_dropped_words_names_the_option(run, settings):
    assert {note.topic for note in run(settings).notes if "lang.g2p" in note.text} == {
        "words",
        "slots",
        "hotwords",
    }
    record = run(settings | G2P)
    assert not any("lang.g2p" in note.text for note in record.notes)
    assert "r2d2" in (record.out / "dropped_words.txt").read_text()


@pytest.mark.parametrize("graph", ["TLG.fst", "HCLG.fst"])
def test_guesses_that_are_given_back_make_the_same_graph(run, settings, tmp_path, graph):
    if graph == "HCLG.fst":
        phones = sorted({phone for line in LEXICON.read_text().splitlines() for phone in line.split()[1:]})
        model = HybridModel.random(0, letters=phones, window="left_biphone", topology="chain")
        settings |= model.write(tmp_path / "trained") | {"target": "vosk"}
        assert "_B" in Path(settings["lang.tokens"]).read_text()
    out = run(settings | G2P).out
    assert set(guesses_in(out)) == {"blandet", "Márten-Tosk", "grindle"}
    assert guesses_in(out)["blandet"].startswith("B L ")
    guessed, mine = (
        (out / graph).read_bytes(),
        shutil.copy(out / "guessed_lexicon.txt", tmp_path / "mine.txt"),
    )
    assert (run(settings | {"lang.extra_lexicon": mine}).out / graph).read_bytes() == guessed


def test_a_correction_leaves_the_model_and_the_other_guesses(run, settings, tmp_path):
    before = guesses_in(run(settings | G2P).out)
    (tmp_path / "mine.txt").write_text("blandet B L EY\n")
    out = run(settings | G2P | {"lang.extra_lexicon": [tmp_path / "mine.txt"]}).out
    del before["blandet"]
    assert guesses_in(out) == before and "g2p" not in computed(out)


def test_the_words_of_an_alias_are_listed(run, settings, tmp_path):
    (tmp_path / "hot").write_text("some grindle\tGRNDL\n")
    out = run(settings | G2P | {"hotwords.columns": {"spoken": 1, "written": 2}}).out
    assert set(guesses_in(out)) == {"blandet", "Márten-Tosk", "grindle"}


def test_a_recognizer_guesses_the_words_of_a_request(run, settings):
    phones = guesses_in(run(settings | G2P).out)["grindle"].split()
    runtime = {"slots": {"NAME": {"runtime": True}}, "hotwords.file": None, "target": "python"}
    recognizer = graphpipe.Recognizer(run(settings | G2P | runtime).out)
    columns = [
        recognizer.tokens.index(each) for phone in ["K", "AO", "L", *phones] for each in (phone, "<blk>")
    ]
    scores = 20 * np.eye(len(recognizer.tokens), dtype=np.float32)[columns]
    context = recognizer.context(slots={"NAME": ["grindle", "jazz"]})
    assert recognizer.decode(scores, context=context).text == "call grindle"


@pytest.mark.parametrize("key", [G2P, {"lang.extra_lexicon": LEXICON}])
def test_the_models_lexicon_is_needed(run, settings, key):
    with pytest.raises(GraphpipeError, match="needs the model's own lexicon"):
        run(settings | key | {"lang.lexicon": None})
