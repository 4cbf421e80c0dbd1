"""With a wide beam, the search gives what brute force and Kaldi's decoder find in the exported graph."""

from dataclasses import astuple

import kaldi_decoder
import kaldifst
import numpy as np
import pytest

from graphpipe.decode import stream
from graphpipe.decode.search import search
from graphpipe.stages.open_vocabulary.pieces import join_pieces
from tests.support.builders import Task
from tests.support.ctc import TOPOLOGIES
from tests.support.graphs import Graph, read_table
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
FEATURES = {
    "between": (LETTERS, {}),
    "closing": (LETTERS, {"lang.separators": "closing"}),
    "exact": (LETTERS, {"lang.separators": "exact"}),
    "weights": (LETTERS, {"lm.scale": 0.4, "lm.word_bonus": 2.5}),
    "open letters": (LETTERS, {"open_vocabulary": True, "lm.spelling_order": 2}),
    "open pieces": (PIECES, {"open_vocabulary": True}),
    "silence": ([*LETTERS, "<sil>"], {"lang.silence": "<sil>"}),
    "open silence": ([*LETTERS, "<sil>"], {"lang.silence": "<sil>", "open_vocabulary": True}),
}


def assert_equals_brute_force(run, settings, scores):
    expected = brute_force(Graph.of(run(settings).out), scores)
    result = recognizer_of(run, settings).decode(scores, nbest=5000)
    assert result.reached_final == bool(expected)
    if expected:
        assert costs_of(result) == pytest.approx(expected, abs=2e-3)
        assert [each.cost for each in result.alternatives] == pytest.approx([*expected.values()], abs=2e-3)


def kaldis_best(out, scores):
    graph = kaldifst.StdVectorFst.read(str(out / "TLG.fst"))
    decoder = kaldi_decoder.FasterDecoder(graph, kaldi_decoder.FasterDecoderOptions(1000, 10**6))
    decoder.decode(kaldi_decoder.DecodableCtc(scores))
    _, _, words, weight = kaldifst.get_linear_symbol_sequence(decoder.get_best_path()[1])
    text = " ".join(join_pieces(map(read_table(out / "words.txt").get, words)))
    return text, pytest.approx(weight.value1 + weight.value2, abs=5e-3)


@pytest.mark.parametrize("topology", [name for name in TOPOLOGIES if name != "eesen"])
@pytest.mark.parametrize("seed", range(5))
def test_homophones_and_prefixes_in_every_topology(run, tmp_path, topology, seed):
    task = Task.random(seed, order=1 + seed)
    assert_equals_brute_force(run, task.write(tmp_path) | {"topology": topology}, noise(seed, 4, 4))


@pytest.mark.parametrize("feature", FEATURES)
@pytest.mark.parametrize("seed", range(3))
def test_the_nbest_list_is_that_of_brute_force(run, tmp_path, feature, seed):
    tokens, keys = FEATURES[feature]
    scores = noise(seed, 5 if len(tokens) == 4 else 4, len(tokens))
    assert_equals_brute_force(run, spelled_task(tmp_path, seed, tokens) | keys, scores)


@pytest.mark.parametrize("topology", TOPOLOGIES)
@pytest.mark.parametrize("feature", FEATURES)
def test_long_utterances_get_kaldis_words_and_cost(run, tmp_path, feature, topology):
    tokens, keys = FEATURES[feature]
    settings = spelled_task(tmp_path, len(feature + topology), tokens) | keys | {"topology": topology}
    utterances = [noise(seed, 60, len(tokens)) for seed in range(4)]
    expected = [kaldis_best(out, scores) for out in [run(settings).out] for scores in utterances]
    results = recognizer_of(run, settings).decode_batch(utterances)
    assert [(result.text, result.cost) for result in results] == expected


def test_wide_states_are_searched_as_narrow_ones(run, tmp_path):
    settings = Task.random(3, order=2, letters="abcdef", num_words=700).write(tmp_path)
    scores = noise(0, 30, 7)
    expected = kaldis_best(run(settings).out, scores)
    for beam in (1000, 14):
        result = recognizer_of(run, settings, beam=beam).decode(scores)
        assert (result.text, result.cost) == expected


@pytest.mark.parametrize("beam", [5, 1000])
@pytest.mark.parametrize("seed", range(6))
def test_any_cut_into_chunks_gives_the_same_result(run, tmp_path, monkeypatch, seed, beam):
    monkeypatch.setattr(stream, "SETTLING_FRAMES", 64)
    monkeypatch.setattr(stream, "OPEN_FRAMES", 20)
    settings = spelled_task(tmp_path, seed, LETTERS) | {"open_vocabulary": True, "lm.spelling_order": 2}
    recognizer, scores = recognizer_of(run, settings, beam=beam), 2 * noise(seed, 300, 4)
    context = recognizer.context(hotwords=["ab ba", "bab"])
    whole, chunked = recognizer.decode(scores, context, nbest=4), recognizer.stream(context, nbest=4)
    for chunk in np.split(scores, np.sort(np.random.default_rng(seed).integers(0, 300, 40))):
        assert not chunked.feed(chunk).reached_final
    assert chunked.finish() == whole
    assert len({each.text for each in whole.alternatives}) == 4


def test_settling_the_past_keeps_the_words_and_times(run, tmp_path, monkeypatch):
    recognizer = recognizer_of(run, spelled_task(tmp_path, 2, LETTERS), beam=12)
    scores = 3 * noise(0, 2000, 4)
    unsettled = recognizer.decode(scores, nbest=3)
    monkeypatch.setattr(stream, "SETTLING_FRAMES", 200)
    monkeypatch.setattr(stream, "OPEN_FRAMES", 100)
    settled = recognizer.decode(scores, nbest=3)
    assert [astuple(word)[:3] for word in settled.words] == [astuple(word)[:3] for word in unsettled.words]
    assert settled.cost == pytest.approx(unsettled.cost)
    assert settled.alternatives[1].cost >= unsettled.alternatives[1].cost - 1e-3


def test_the_result_does_not_depend_on_how_the_arrays_grew(run, tmp_path, monkeypatch):
    settings = spelled_task(tmp_path, 2, LETTERS) | {"open_vocabulary": True}
    recognizer, scores = recognizer_of(run, settings, beam=9), noise(0, 200, 4)
    roomy = recognizer.decode(scores, nbest=50)
    for name in ("_FIRST_TABLE", "_FIRST_LATTICE", "_FIRST_TEXT"):
        monkeypatch.setattr(search, name, 4)
    cramped = recognizer.decode(scores, nbest=50)
    assert (cramped.words, costs_of(cramped)) == (roomy.words, pytest.approx(costs_of(roomy)))


@pytest.mark.parametrize("max_active", [2, 30])
def test_scores_that_say_nothing_stay_within_max_active(run, tmp_path, max_active):
    settings = Task.random(3, order=2, letters="abcdef", num_words=300).write(tmp_path) | {"lm.scale": 0}
    chunked = recognizer_of(run, settings, max_active=max_active).stream()
    for _ in range(50):
        chunked.feed(np.zeros((1, 7), np.float32))
        assert 0 < chunked._search._status["num_active"] <= max_active
    assert chunked.finish().cost == pytest.approx(50 * np.log(7), abs=1e-3)
