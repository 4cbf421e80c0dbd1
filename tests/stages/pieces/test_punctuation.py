"""Models that write marks, capitals and tags, and vocabularies in which a token has several columns."""

import random

import numpy as np
import pytest

from graphpipe.compile.ctc import columns as ctc_columns
from graphpipe.decode import stream
from tests.support.builders import BLANK, Task, random_ngrams
from tests.support.ctc import TOPOLOGIES
from tests.support.emissions import write_test_set
from tests.support.graphs import Graph, read_table
from tests.support.lms import figures
from tests.support.recognizers import brute_force, noise, recognizer_of
from tests.support.spelled import write_task
from tests.support.tokens_as_spoken import assert_reads_as, collapsed, sure_frames

pytestmark = pytest.mark.bounds
LEXICON = [("a", ("▁a",)), ("aa", ("▁a", "a")), ("aaa", ("▁a", "a", "a"))]
TOKENS = [BLANK, "▁go", "▁Go", "▁on", "▁O", "n", "N", "▁", ",", ".", "?", "▁(", ")", "'", "s", "<|en|>"]


def unigrams(*words):
    return {(word,): (-1, None) for word in ("<s>", "</s>", *words)}


def random_task(folder, seed, tokens, lexicon, blanks=(0,)):
    """The settings, and the readings of some columns by the lexicon and the LM."""
    ngrams = random_ngrams(random.Random(seed), list(dict(lexicon)), 1 + seed % 3)
    task = Task(tokens, lexicon, ngrams)

    def readings_of(columns):
        names = tuple(tokens[column] for column in collapsed(columns, blanks))
        return {" ".join(words): task.sentence_cost(words) for words in task.sentences_spelled(names)}

    return write_task(folder, tokens, ngrams) | {"report": False}, readings_of


@pytest.mark.parametrize("seed", range(4))
def test_marks_and_tags_are_blanks(run, tmp_path, seed):
    settings, readings_of = random_task(tmp_path, seed, [BLANK, "▁a", "a", ",", "<|en|>"], LEXICON, (0, 3, 4))
    assert_reads_as(run, settings, noise(seed, 4, 5), readings_of)


@pytest.mark.parametrize("seed", range(3))
def test_a_mark_that_is_a_word_needs_no_sign_of_a_new_word(run, tmp_path, seed):
    lexicon = [*LEXICON, (",", (",",)), (",", ("▁", ","))]
    settings, readings_of = random_task(tmp_path, seed, [BLANK, "▁a", "a", ",", "▁", "."], lexicon, (0, 5))
    assert_reads_as(run, settings, noise(seed, 4, 6), readings_of)


@pytest.mark.parametrize("seed", range(3))
def test_words_may_be_capitalized_or_in_capitals(run, tmp_path, seed):
    cased = [("a", ("▁A",)), ("aa", ("▁A", "a")), ("aa", ("▁A", "A"))]
    settings, readings_of = random_task(tmp_path, seed, [BLANK, "▁a", "a", "▁A", "A"], LEXICON[:2] + cased)
    assert_reads_as(run, settings, noise(seed, 4, 5), readings_of)


@pytest.mark.parametrize("seed", range(4))
def test_each_column_of_a_token_reads_as_it(run, tmp_path, seed):
    settings, readings_of = random_task(tmp_path, seed, [BLANK, "▁a", "a", "▁a", "a"], LEXICON)
    assert_reads_as(run, settings, noise(seed, 4, 5), readings_of)


@pytest.mark.parametrize("topology", [name for name in TOPOLOGIES if name != "eesen"])
def test_the_search_and_the_graph_agree_in_every_topology(run, tmp_path, topology):
    # In `a.` the mark is part of a spelling too.
    settings, _ = random_task(tmp_path, 1, [BLANK, "▁a", "a", "▁a", "."], [*LEXICON, ("a.", ())])
    settings, scores = settings | {"topology": topology}, noise(0, 4, 5)
    expected = brute_force(Graph.of(run(settings).out), scores)
    found = recognizer_of(run, settings).decode(scores, nbest=5000).alternatives
    assert {each.text: each.cost for each in found} == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("target", ["wenet", "paddlespeech", "k2"])
def test_symbol_tables_name_each_column_once(run, tmp_path, target):
    out = run(write_task(tmp_path, [BLANK, "▁a", "a", "▁a", ","], unigrams("a")) | {"target": target}).out
    names = list(read_table(out / "tokens.txt").values())
    assert len(set(names)) == len(names) > 5


@pytest.mark.parametrize(
    ("words", "spoken", "text", "written"),
    [
        (["go", "on"], "<|en|> ▁Go , , ▁O N . <blk> .", "go on", "Go, ON.."),
        (["GO", "ON"], "▁Go ▁( ▁on ) ?", "GO ON", "Go (on)?"),
        (["go", "on", ",", "."], "▁Go , ▁on . ?", "go , on .", "Go, on.?"),
        (["go", "Go", "On"], "▁Go ▁go ▁on", "Go go On", "Go go On"),
        (["go", "gos", "go's"], "▁go ' s .", "go's", "go's."),
        (["▁go", "▁on", "s"], "▁Go s , ▁on .", "gos on", "Gos, on."),
    ],
)
def test_the_written_form_is_the_models(run, tmp_path, words, spoken, text, written):
    result = recognizer_of(run, write_task(tmp_path, TOKENS, unigrams(*words))).decode(
        sure_frames(TOKENS, spoken)
    )
    assert (result.text, result.written) == (text, written)


def test_a_long_stream_keeps_every_mark_once(run, tmp_path, monkeypatch):
    monkeypatch.setattr(stream, "SETTLING_FRAMES", 16)
    monkeypatch.setattr(stream, "OPEN_FRAMES", 4)
    chunked = recognizer_of(run, write_task(tmp_path, TOKENS, unigrams("go", "on")), beam=10).stream()
    for chunk in np.array_split(sure_frames(TOKENS, "▁Go , , ▁on . " * 20), 33):
        chunked.feed(chunk)
    assert chunked.finish().written == " ".join(["Go, on."] * 20)


def labels_read(run, settings):
    return {TOKENS[arc[0] - 1] for arcs in Graph.of(run(settings).out).arcs for arc in arcs if arc[0]}


def test_nothing_passes_without_lang_writes(run, tmp_path):
    settings = write_task(tmp_path, TOKENS, unigrams("go", "on"))
    assert labels_read(run, settings | {"lang.writes": []}) == {BLANK, "▁go", "▁on"}
    assert labels_read(run, settings | {"lang.writes": "tags"}) == {BLANK, "▁go", "▁on", "<|en|>"}


def test_in_a_large_graph_tags_pass_only_at_the_start(run, tmp_path, monkeypatch):
    monkeypatch.setattr(ctc_columns, "MAX_ARCS_FOR_TAGS", 1)
    graph = Graph.of(run(write_task(tmp_path, TOKENS, unigrams("go"))).out)
    assert list(graph.readings([len(TOKENS), 2])) == [("go",)]
    assert not graph.readings([2, len(TOKENS)])


@pytest.mark.parametrize(("ignores", "errors"), [(True, 0), (False, 3)])
def test_scoring_can_ignore_punctuation(run, tmp_path, ignores, errors):
    settings = write_task(tmp_path, TOKENS, unigrams("go", "go's", ",")) | {
        "eval.ignore_punctuation": ignores
    }
    settings |= write_test_set(tmp_path, {"u": sure_frames(TOKENS, "▁go , ▁go ' s")}, {"u": "“Go go's.”"})
    assert figures(run(settings, "decode"), "wer")["errors"] == errors
