"""The folder for icefall, read without k2. test_real_k2.py has the real thing."""

import random

import numpy as np
import pytest

from graphpipe import parallel
from graphpipe.errors import LimitError
from graphpipe.fst import epsilon_closure
from tests.support.builders import BLANK, Task
from tests.support.ctc import TOPOLOGIES, draw_frames, expected_readings, labels_of, token_strings
from tests.support.graphs import Graph, read_table
from tests.support.k2_files import K2Graph, load_pt, table_text, with_blank_first
from tests.support.scenario import SPOKEN, columns_of, write_scenario
from tests.support.spelled import LETTERS, frames_of, write_task

OPTIMIZERS = ("direct", "determinize_star", "determinize")


def assert_valid_sorted_and_connected(rows):
    sources, targets, labels = rows[:, :3].T
    final = targets.max()
    assert np.array_equal(labels == -1, targets == final)
    assert np.array_equal(np.lexsort((targets, labels.astype(np.uint32), sources)), np.arange(len(rows)))
    for begin, froms, tos in ((0, sources, targets), (final, targets, sources)):
        reached = {begin}
        while not reached >= (more := set(tos[np.isin(froms, list(reached))].tolist())):
            reached |= more
        assert reached == set(range(final + 1))


@pytest.mark.parametrize("seed", range(15))
def test_both_graphs_equal_brute_force(run, tmp_path, seed):
    task, rng = with_blank_first(Task.random(seed, order=1 + seed % 5)), random.Random(seed)
    settings = task.write(tmp_path) | {"target": "k2", "optimize": OPTIMIZERS[seed % 3]}
    accepted = 0
    for topology in TOPOLOGIES:
        out = run(settings | {"topology": topology}).out
        lg, hlg = K2Graph(out / "LG.pt"), K2Graph(out / "HLG.pt")
        for frames in [[], *(draw_frames(rng, task) for _ in range(12))]:
            expected = expected_readings(task, topology, frames)
            assert hlg.readings(labels_of(task, frames)) == pytest.approx(expected, abs=2e-3), frames
            tokens = [frame for frame in frames if frame != BLANK]
            expected = expected_readings(task, "minimal", tokens)
            assert lg.readings(labels_of(task, tokens)) == pytest.approx(expected, abs=2e-3), tokens
            accepted += bool(expected)
        assert_valid_sorted_and_connected(load_pt(out / "HLG.pt")["arcs"])
    assert accepted
    rows = load_pt(out / "LG.pt")["arcs"]
    assert_valid_sorted_and_connected(rows)
    assert set(rows[:, 2].tolist()) <= {-1, *range(1, len(task.tokens))}


def random_walk(rng, rows, max_arcs):
    path, state = [], 0
    while len(path) < max_arcs and len(choices := np.flatnonzero(rows[:, 0] == state)):
        path.append(rng.choice(choices))
        state = rows[path[-1], 1]
    return path


@pytest.mark.parametrize("topology", TOPOLOGIES)
def test_tokens_attribute_spells_the_words_of_each_path(run, tmp_path, topology):
    task, rng = with_blank_first(Task.random(1)), random.Random(0)
    out = run(task.write(tmp_path) | {"target": "k2", "topology": topology}).out
    saved, names = load_pt(out / "HLG.pt"), read_table(out / "words.txt")
    rows = saved["arcs"]
    walks = (random_walk(rng, rows, max_arcs=10) for _ in range(400))
    paths = [path for path in walks if rows[path[-1], 2] == -1]
    assert sum(len(path) > 4 for path in paths) > 10
    for path in paths:
        assert saved["tokens"][path.pop()] == -1
        tokens = tuple(task.tokens[token] for token in saved["tokens"][path] if token)
        words = tuple(names[word] for arc in path for word in saved["aux_labels"].rows[arc])
        assert words in task.sentences_spelled(tokens)
        assert tokens in token_strings(topology, [task.tokens[label] for label in rows[path, 2]])


@pytest.mark.parametrize("optimize", OPTIMIZERS)
@pytest.mark.parametrize(("marks", "topology"), [(False, "standard"), (True, "standard"), (True, "compact")])
def test_slots_hotwords_and_weights_cost_the_same_as_in_openfst(run, tmp_path, optimize, marks, topology):
    settings, tokens = write_scenario(tmp_path)
    settings |= {"optimize": optimize, "mark_slots": marks, "topology": topology}
    openfst = Graph.of(run(settings).out)
    out = run(settings | {"target": "k2"}).out
    hlg = K2Graph(out / "HLG.pt")
    for frames in [*SPOKEN, "ost", "ostsando"]:
        labels = [column + 1 for column in columns_of(tokens, frames)]
        assert openfst.readings(labels)
        assert hlg.readings(labels) == pytest.approx(openfst.readings(labels), abs=1e-3)
    assert isinstance(load_pt(out / "LG.pt")["aux_labels"], np.ndarray) != marks
    assert not isinstance(load_pt(out / "HLG.pt")["aux_labels"], np.ndarray)  # icefall's timestamps need that


@pytest.mark.bounds
def test_options_choose_the_graphs_and_drop_the_words(run, tmp_path):
    settings = write_scenario(tmp_path)[0] | {"target": "k2", "export.k2_graphs": "LG"}
    out = run(settings | {"export.aux_labels": False}).out
    assert list(load_pt(out / "LG.pt")) == ["arcs"]
    assert not (out / "HLG.pt").exists()


@pytest.mark.parametrize("name", ["L.pt", "L_disambig.pt", "L.fst", "L_disambig.fst"])
@pytest.mark.bounds
def test_the_lang_folder_builds_the_same_graph_again(run, tmp_path, name):
    task = with_blank_first(Task.random(3))
    settings = task.write(tmp_path) | {"target": "k2", "lang.auto_spell": False}
    first = run(settings | {"out": str(tmp_path / "lang")}).out
    again = run(settings | {"lang.tokens": str(first / "tokens.txt"), "lang.lexicon": str(first / name)}).out
    for file in ("words.txt", "LG.pt"):
        assert (again / file).read_bytes() == (first / file).read_bytes()


def test_inverse_lexicon_is_sorted_by_word(run, tmp_path):
    out = run(with_blank_first(Task.random(3)).write(tmp_path) | {"target": "k2"}).out
    plain, inverse = load_pt(out / "L.pt"), load_pt(out / "Linv.pt")
    assert_valid_sorted_and_connected(inverse["arcs"])
    assert sorted(zip(*plain["arcs"].T[:3], plain["aux_labels"], strict=True)) == sorted(
        zip(*inverse["arcs"].T[:2], inverse["aux_labels"], inverse["arcs"].T[2], strict=True)
    )


@pytest.mark.parametrize("marks", [False, True])
def test_blocks_and_threads_do_not_change_the_bytes(run, tmp_path, monkeypatch, marks):
    settings = write_scenario(tmp_path)[0] | {"target": "k2", "mark_slots": marks}
    whole = (run(settings | {"threads": 1}).out / "HLG.pt").read_bytes()
    monkeypatch.setattr(parallel, "BLOCK_SIZE", 5)
    out = run(settings | {"threads": 3, "cache_dir": str(tmp_path / "another")}).out
    assert (out / "HLG.pt").read_bytes() == whole


def ladder(tmp_path, steps):
    """A G in which each word is optional, in two ways, so that 2^steps paths of epsilons cross it."""
    settings = Task([BLANK, "a", "b"], [("a", ("a",))], {("a",): (-1, None)}).write(tmp_path)
    lines = [
        f"{i} {i + 1} {word} {cost}"
        for i in range(steps)
        for word, cost in [("<eps>", 2.0), ("<eps>", 1.0), ("a", 0)]
    ]
    (tmp_path / "G.txt").write_text("\n".join([*lines, str(steps)]))
    return settings | {"lm.arpa": None, "lm.fst": str(tmp_path / "G.txt"), "target": "k2"}


def test_many_ways_through_epsilons_keep_only_the_cheapest(run, tmp_path):
    graph = K2Graph(run(ladder(tmp_path, 60)).out / "LG.pt")
    assert graph.readings([2, 2]) == {("a", "a"): 58}


def test_long_rows_of_epsilons_are_refused(run, tmp_path, monkeypatch):
    monkeypatch.setattr(epsilon_closure, "MIN_PATHS_ALLOWED", 0)
    with pytest.raises(LimitError, match="very long rows"):
        run(ladder(tmp_path, 1000))


def test_size_stays_linear_in_the_lm(run, tmp_path):
    task = with_blank_first(Task.random(0, order=2, letters="abcdefghijklmnop", num_words=300))
    record = run(task.write(tmp_path) | {"target": "k2", "export.k2_graphs": ["LG"]})
    assert record.figures("graph")["arcs"] < 3 * record.figures("LG")["arcs"]


def test_separators_and_open_vocabulary_cost_the_same_as_in_openfst(run, tmp_path):
    ngrams = {(word,): (-1, None) for word in ["<s>", "</s>", "ab", "cd", "add"]}
    settings = write_task(tmp_path, LETTERS, ngrams) | {"open_vocabulary": True}
    openfst = Graph.of(run(settings).out)
    hlg = K2Graph(run(settings | {"target": "k2"}).out / "HLG.pt")
    for spoken in ["ab|cd", "|ab||add|", "ab|dca|cd"]:
        labels = frames_of(LETTERS, spoken)
        assert openfst.readings(labels)
        assert hlg.readings(labels) == pytest.approx(openfst.readings(labels), abs=1e-3)


def test_icefall_finds_unk_and_a_spelling_of_each_word_before_the_backoff_symbol(run, tmp_path):
    ngrams = {(word,): (-1, None) for word in ["<s>", "</s>", "ab"]}
    settings = Task([BLANK, "<unk>", "a", "b"], [("ab", ("a", "b"))], ngrams).write(tmp_path) | {
        "target": "k2"
    }
    out = run(settings).out
    assert list(read_table(out / "words.txt").values()) == ["<eps>", "ab", "<UNK>", "#0", "<s>", "</s>"]
    assert (out / "lexicon.txt").read_text() == "ab\ta b\n<UNK>\t<unk>\n"

    (tmp_path / "given.txt").write_text(table_text(["<eps>", "ba", "zed", "ab", "#0"]))
    out = run(settings | {"lm.words": str(tmp_path / "given.txt")}).out
    assert (out / "lexicon.txt").read_text() == "ba\tb a\nzed\t<unk>\nab\ta b\n"
    assert read_table(out / "words.txt")[5] == "<UNK>"
