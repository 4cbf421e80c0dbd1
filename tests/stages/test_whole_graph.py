"""The finished graph gives the words and costs that brute force gives."""

import random
from itertools import pairwise

import pytest

from graphpipe.compile.ctc import expand
from tests.support.builders import Task
from tests.support.ctc import TOPOLOGIES, draw_frames, expected_readings, labels_of
from tests.support.graphs import Graph
from tests.support.outside import kaldi

pytestmark = pytest.mark.bounds
OPTIMIZERS = ("direct", "determinize_star", "determinize")


def assert_reads_as_brute_force(graph, task, topology, seed, tries=15):
    rng, accepted = random.Random(seed), 0
    while tries > 0 or not accepted:
        frames = draw_frames(rng, task)
        expected = expected_readings(task, topology, frames)
        assert graph.readings(labels_of(task, frames)) == pytest.approx(expected, abs=2e-3), frames
        tries, accepted = tries - 1, accepted + bool(expected)


@pytest.mark.parametrize("optimize", OPTIMIZERS)
@pytest.mark.parametrize("seed", range(15))
def test_every_optimizer_and_topology_equals_brute_force(run, tmp_path, optimize, seed):
    task = Task.random(seed, order=1 + seed % 5)
    for topology in TOPOLOGIES:
        out = run(task.write(tmp_path) | {"optimize": optimize, "topology": topology}).out
        graph = Graph.of(out)
        assert_reads_as_brute_force(graph, task, topology, seed)
        for arcs in graph.arcs:
            assert all(first[0] <= second[0] for first, second in pairwise(arcs))
            assert all(0 < ilabel <= len(task.tokens) for ilabel, olabel, _, _ in arcs if olabel)


@pytest.mark.parametrize("topology", ["standard", "selfless"])
@pytest.mark.parametrize("seed", range(12))
def test_sharing_and_grouping_arcs_keep_ctc_exact(run, tmp_path, monkeypatch, topology, seed):
    monkeypatch.setattr(expand, "MIN_SHARED_ARCS", 1 + seed % 2)
    monkeypatch.setattr(expand, "MIN_SAVING_BY_GROUPS", -100)
    task = Task.random(seed, order=1 + seed % 3, letters="abcdefg", num_words=14)
    out = run(task.write(tmp_path) | {"topology": topology}).out
    assert_reads_as_brute_force(Graph.of(out), task, topology, seed, tries=60)


def test_exact_ctc_on_many_tokens_is_far_from_quadratic(run, tmp_path):
    letters = [chr(0x4E00 + index) for index in range(1000)]
    ngrams = {(word,): (-3, None) for word in ["<s>", "</s>", *letters]}
    task = Task(["<blk>", *letters], [(letter, (letter,)) for letter in letters], ngrams)
    record = run(task.write(tmp_path))
    assert record.figures("graph")["arcs"] < 30 * len(letters)
    graph = Graph.of(record.out)
    for label in (2, 500, 1001):
        assert set(graph.readings([label, label, 1, label, 7])) == {(letters[label - 2],) * 2 + (letters[5],)}


@pytest.mark.parametrize("topology", TOPOLOGIES)
@pytest.mark.parametrize("seed", range(3))
def test_intermediates_compose_into_an_equivalent_graph(run, tmp_path, topology, seed):
    task = Task.random(seed, order=2 + seed)
    out = run(task.write(tmp_path) | {"topology": topology, "intermediates": ["T", "L", "G", "LG"]}).out
    script = """
        fstcompose T.fst LG.fst ../from_LG.fst
        fstcompose L.fst G.fst | fstdeterminize --delta=1e-5 | fstcompose T.fst - ../from_L_and_G.fst"""
    kaldi(script, cwd=out)
    for name in ("from_LG.fst", "from_L_and_G.fst"):
        assert_reads_as_brute_force(Graph(tmp_path / name, out / "words.txt"), task, topology, seed)


@pytest.mark.parametrize("topology", TOPOLOGIES)
def test_every_state_is_on_a_path(run, tmp_path, topology):
    task = Task.random(3, letters="abcdefghijklmnopqrstuvwxyz", num_words=150)
    out = run(task.write(tmp_path) | {"topology": topology}).out
    info = dict(line.rsplit(None, 1) for line in kaldi("fstinfo TLG.fst", cwd=out).splitlines())
    assert info["# of states"] == info["# of connected states"]


def test_scale_and_word_bonus_are_built_in(run, tmp_path):
    task, rng = Task.random(1), random.Random(1)
    graph = Graph.of(run(task.write(tmp_path) | {"lm.scale": 0.4, "lm.word_bonus": 1.5}).out)
    for frames in (draw_frames(rng, task) for _ in range(40)):
        plain = expected_readings(task, "standard", frames)
        expected = {words: 0.4 * cost - 1.5 * len(words) for words, cost in plain.items()}
        assert graph.readings(labels_of(task, frames)) == pytest.approx(expected, abs=1e-3)


def test_blocks_and_threads_do_not_change_the_bytes(run, tmp_path, monkeypatch):
    settings = Task.random(5, order=4, letters="abcdef", num_words=30).write(tmp_path)
    whole = (run(settings | {"threads": 1}).out / "TLG.fst").read_bytes()
    monkeypatch.setattr("graphpipe.parallel.BLOCK_SIZE", 7)
    monkeypatch.setattr("graphpipe.formats.arpa.sections.MAX_LINE_BYTES", 64)
    again = run(settings | {"threads": 3, "cache_dir": str(tmp_path / "other")})
    assert (again.out / "TLG.fst").read_bytes() == whole
