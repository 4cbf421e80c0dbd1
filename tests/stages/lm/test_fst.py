"""A ready G as the LM, alone and in a folder that icefall has prepared."""

import math
import random
import subprocess

import pytest

import graphpipe
from graphpipe.errors import InputError
from tests.support.builders import BLANK, Task
from tests.support.ctc import draw_frames, expected_readings, labels_of
from tests.support.graphs import Graph
from tests.support.k2_files import (
    K2Graph,
    as_k2_dict,
    lexicon_arcs,
    save_pt,
    with_blank_first,
    word_table,
    write_icefall_folder,
)
from tests.support.outside import kaldi, require_module

OPTIMIZERS = ("direct", "determinize_star", "determinize")


def task_of(seed):
    """Kaldi backs off to the next shorter history only, so that must be in the LM: bigrams always have it."""
    require_module("kaldilm")
    return with_blank_first(Task.random(seed, order=2))


def assert_spells_as_brute_force(graph, task):
    rng, accepted = random.Random(0), 0
    for _ in range(25):
        tokens = [frame for frame in draw_frames(rng, task) if frame != BLANK]
        expected = expected_readings(task, "minimal", tokens)
        assert graph.readings(labels_of(task, tokens)) == pytest.approx(expected, abs=2e-3), tokens
        accepted += bool(expected)
    assert accepted


@pytest.mark.parametrize("optimize", OPTIMIZERS)
@pytest.mark.parametrize("seed", range(3))
def test_icefalls_l_and_g_give_lg_with_their_own_word_ids(run, tmp_path, optimize, seed):
    task = task_of(seed)
    lang = write_icefall_folder(tmp_path / "data", task)
    files = {"lang.tokens": lang / "tokens.txt", "lang.lexicon": lang / "L_disambig.pt"}
    files |= {"lm.fst": lang.parent / "lm/G_3_gram.fst.txt", "lm.words": lang / "words.txt"}
    settings = {key: str(path) for key, path in files.items()} | {"lang.auto_spell": False}
    out = run(settings | {"target": "k2", "optimize": optimize}).out
    assert (out / "words.txt").read_text() == (lang / "words.txt").read_text()
    assert_spells_as_brute_force(K2Graph(out / "LG.pt"), task)


@pytest.mark.parametrize("has_arpa", [False, True])
def test_the_presets_take_an_icefall_folder_as_it_is(tmp_path, has_arpa):
    task = task_of(0)
    lang = write_icefall_folder(tmp_path / "data", task)
    if has_arpa:
        (tmp_path / "sources/lm.arpa").rename(tmp_path / "data/lm/3gram.arpa")
    command = ["graphpipe", "+experiment=icefall_lg", "data_dir=data", "out=lang"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert (tmp_path / "lang/words.txt").read_text() == (lang / "words.txt").read_text()
    assert_spells_as_brute_force(K2Graph(tmp_path / "lang/LG.pt"), task)


@pytest.mark.parametrize("optimize", OPTIMIZERS)
def test_the_optional_silence_of_l_is_in_lg(run, tmp_path, optimize):
    task = task_of(0)
    task.tokens.append("SIL")
    lang = write_icefall_folder(tmp_path / "data", task)
    save_pt(lang / "L_disambig.pt", as_k2_dict(*lexicon_arcs(task, word_table(task), ("SIL", 0.2))))
    files = {"lang.tokens": lang / "tokens.txt", "lang.lexicon": lang / "L_disambig.pt"}
    files |= {"lm.fst": lang.parent / "lm/G_3_gram.fst.txt", "lm.words": lang / "words.txt"}
    out = run({key: str(path) for key, path in files.items()} | {"target": "k2", "optimize": optimize}).out
    (first, opening), (second, closing) = task.lexicon[:2]
    readings = K2Graph(out / "LG.pt").readings(labels_of(task, ["SIL", *opening, "SIL", *closing]))
    expected = task.sentence_cost((first, second)) - math.log(0.2 * 0.2 * 0.8)
    assert readings[first, second] == pytest.approx(expected, abs=2e-3)


def test_the_phone_preset_keeps_the_silence_that_lexicon_txt_lacks(tmp_path):
    task = task_of(0)
    task.tokens.append("SIL")
    lang = write_icefall_folder(tmp_path / "data", task).rename(tmp_path / "data/lang_phone")
    save_pt(lang / "L_disambig.pt", as_k2_dict(*lexicon_arcs(task, word_table(task), ("SIL", 0.2))))
    (tmp_path / "sources/lexicon.txt").rename(lang / "lexicon.txt")
    folders = {"data_dir": lang.parent, "out": tmp_path / "out", "cache_dir": tmp_path / "cache"}
    record = graphpipe.build("+lang=phone", "+lm=3gram", folders)
    assert any(note.topic == "silence" and "SIL" in note.text for note in record.notes)


@pytest.mark.parametrize("flags", ["", "--disambig-symbol=#0"])
def test_binary_g_of_arpa2fst_with_embedded_words(run, tmp_path, flags):
    task = task_of(1)
    settings = task.write(tmp_path)
    kaldi(f"arpa2fst {flags} lm.arpa G.fst", tmp_path)
    out = run(settings | {"lm.arpa": None, "lm.fst": str(tmp_path / "G.fst"), "topology": "minimal"}).out
    assert_spells_as_brute_force(Graph.of(out), task)


def test_a_cycle_of_epsilons_is_refused(run, tmp_path):
    (tmp_path / "G.txt").write_text("0 1 w0 w0\n1 2 <eps> <eps>\n2 1 #0 <eps>\n2\n")
    with pytest.raises(InputError, match="cycle of arcs that read no word"):
        run(Task.random(0).write(tmp_path) | {"lm.arpa": None, "lm.fst": str(tmp_path / "G.txt")})


def test_an_arpa_file_as_lm_fst_is_named_for_what_it_is(run, tmp_path):
    settings = Task.random(0).write(tmp_path)
    with pytest.raises(InputError, match=r"Give it as lm\.arpa"):
        run(settings | {"lm.arpa": None, "lm.fst": settings["lm.arpa"]})
