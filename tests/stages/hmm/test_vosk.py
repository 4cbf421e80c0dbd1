"""Our folders in PyPI's vosk."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from graphpipe.config.sample import SAMPLE_DIR
from graphpipe.errors import GraphpipeError
from tests.support.builders import Task
from tests.support.hybrid import HybridModel, write_hybrid_task
from tests.support.manual import blocks_of
from tests.support.outside import PROJECT, kaldi
from tests.support.vosk import (
    OLD_GRAMMARS,
    add_kaldis_graph,
    add_lookahead_graph,
    hear,
    require_vosk,
    texts,
    with_graph,
    write_noise,
    write_vosk_model,
)

CHAIN = {"window": "left_biphone", "topology": "chain"}
SPELLINGS = {"w0": "ab", "in": "ca", "go": "bcd", "san": "dac", "do": "db", "ost": "cdb", "ted": "ad"}


@pytest.fixture
def settings(tmp_path):
    """`ted` is a new word, and `san do` and `ost` fill a slot."""
    unigrams = {(word,): (-0.9, -0.2) for word in ("<s>", "w0", "in", "go", "lost", "<CITY>")}
    ngrams = unigrams | {("</s>",): (-1, None), ("in", "<CITY>"): (-0.2, None), ("go", "in"): (-0.3, None)}
    task = Task([], list(SPELLINGS.items()), ngrams)
    (tmp_path / "cities.txt").write_text("ost\nsan do\n")
    (tmp_path / "new.txt").write_text("ted\n")
    lists = {"slots": {"CITY": str(tmp_path / "cities.txt")}, "hotwords.file": str(tmp_path / "new.txt")}
    return write_hybrid_task(tmp_path, 0, task, letters="abcd", **CHAIN) | lists | {"target": "vosk"}


@pytest.fixture
def model(settings, tmp_path):
    return write_vosk_model(settings, tmp_path / "model")


@pytest.fixture
def audio(tmp_path):
    return write_noise(tmp_path / "speech.wav")


@pytest.fixture
def heard_by_kaldis_graph(run, settings, model, audio, tmp_path):
    out = run(settings | {"intermediates": "G", "lang.silence": "none"}).out
    grammar = kaldi("fstprint --isymbols=words.txt --osymbols=words.txt G.fst", out)
    theirs = add_kaldis_graph(settings, shutil.copytree(model, tmp_path / "theirs"), grammar)
    heard = texts(hear(theirs, audio))
    assert "ted" in " ".join(heard) and ("san do" in " ".join(heard) or "ost" in " ".join(heard))
    return heard


def small_settings(settings, model):
    kept = ("lm.arpa", "slots", "hotwords.file", "target")
    return {key: settings[key] for key in kept} | {"hmm.lookahead": str(model / "graph/HCLr.fst")}


def test_the_same_words_as_from_kaldis_graph(run, settings, model, audio, heard_by_kaldis_graph, tmp_path):
    results = hear(with_graph(model, run(settings).out, tmp_path / "ours"), audio)
    assert texts(results) == heard_by_kaldis_graph
    for word in (word for result in results for word in result.get("result", ())):
        assert word["end"] - word["start"] > 0.029 * len(SPELLINGS[word["word"]])


def test_marks_of_slots_do_without_word_times(run, settings, model, audio, heard_by_kaldis_graph, tmp_path):
    record = run(settings | {"mark_slots": True})
    assert any("word_boundary.int is left out" in note.text for note in record.notes)
    heard = texts(hear(with_graph(model, record.out, tmp_path / "ours"), audio))
    assert "<CITY>" in " ".join(heard)
    assert [" ".join(w for w in text.split() if "<" not in w) for text in heard] == heard_by_kaldis_graph


@pytest.mark.parametrize("old_grammar", ["ngram", "both_sides"])
def test_a_small_model_hears_the_same(
    run, settings, model, audio, heard_by_kaldis_graph, tmp_path, old_grammar
):
    out = run(small_settings(settings, add_lookahead_graph(settings, model, old_grammar))).out
    assert (out / "dropped_words.txt").read_text() == "lost\n"
    ours = with_graph(model, out, tmp_path / "ours")
    assert texts(hear(ours, audio)) == heard_by_kaldis_graph
    assert {word for text in texts(hear(ours, audio, ["go", "ost"])) for word in text.split()} == {
        "go",
        "ost",
    }
    # Its own result serves as the old graph.
    first = (out / "Gr.fst").read_bytes()
    assert (run(small_settings(settings, ours)).out / "Gr.fst").read_bytes() == first


@pytest.mark.parametrize("old_grammar", OLD_GRAMMARS)
def test_a_small_model_outputs_the_case_of_the_lm(run, settings, model, audio, tmp_path, old_grammar):
    add_lookahead_graph(settings, model, old_grammar)
    heard = {}
    for name, text in (("lower", "go in\nin w0\n"), ("upper", "GO IN\nIN W0\n")):
        (tmp_path / "text").write_text(text)
        small = {"hmm.lookahead": model / "graph/HCLr.fst", "lm.text": tmp_path / "text", "target": "vosk"}
        heard[name] = " ".join(texts(hear(with_graph(model, run(small).out, tmp_path / name), audio)))
    assert heard["upper"] == heard["lower"].upper() and "GO" in heard["upper"]


def test_the_words_of_a_small_model_must_all_have_names(run, settings, model):
    add_lookahead_graph(settings, model, "both_sides")
    (model / "graph/words.txt").write_text("<eps> 0\ngo 1\n")
    with pytest.raises(GraphpipeError, match=r"HCLr.fst: only \d of its 8 words have a name"):
        run(small_settings(settings, model))


def test_the_page_leads_to_a_running_model(tmp_path):
    require_vosk()
    lexicon = shutil.copy(SAMPLE_DIR / "lang_phone/lexicon.txt", tmp_path / "model.dic")
    arpa = shutil.copy(SAMPLE_DIR / "lm/3gram.arpa", tmp_path / "model.arpa")
    phones = sorted({phone for line in lexicon.read_text().splitlines() for phone in line.split()[1:]})
    settings = HybridModel.random(0, letters=phones, **CHAIN).write(tmp_path / "trained")
    settings |= {"lang.lexicon": lexicon, "lm.arpa": arpa}
    write_vosk_model(settings, tmp_path / "model")
    add_lookahead_graph(settings, write_vosk_model(settings, tmp_path / "small_model"), "both_sides")
    write_noise(tmp_path / "speech.wav", seconds=2)
    (tmp_path / "sentences.txt").write_text("play some jazz\nplay some music\n")
    before = {path: path.read_bytes() for path in tmp_path.glob("*model/**/*.*")}

    printed = []
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for block in blocks_of(PROJECT / "docs/decoders/vosk.md"):
        if block.file_name:
            block.save_in(tmp_path)
        else:
            command = ["bash", "-eo", "pipefail", "-c", block.text]
            printed.append(subprocess.check_output(command, cwd=tmp_path, env=environment, text=True))
    _, _, heard, explained, small = printed
    words = set((tmp_path / "graph/words.txt").read_text().split())
    assert {"zydeco", "kubernetes"} < words and set() < set(heard.split()) < words
    assert "Accepted: play zydeco" in explained
    assert set() < set(small.splitlines()[-1].split()) <= {"play", "some", "jazz", "music"}
    assert before == {path: path.read_bytes() for path in before}
