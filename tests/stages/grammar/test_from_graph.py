"""G from a user's graph."""

import random
from itertools import product

import pytest

from graphpipe.errors import GraphpipeError, LimitError
from graphpipe.types import arrays
from tests.support.builders import Task
from tests.support.graphs import Graph
from tests.support.outside import kaldi

pytestmark = pytest.mark.bounds


def settings_for(folder, letters, lines):
    task = Task(["<blk>", *letters], [(letter.upper(), (letter,)) for letter in letters], {("x",): (0, 0)})
    (folder / "G.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")
    return task.write(folder) | {"lm.arpa": None, "lm.fst": str(folder / "G.txt")}


@pytest.mark.parametrize("seed", range(8))
def test_forks_of_epsilons_keep_their_costs(run, tmp_path, seed):
    rng = random.Random(seed)
    lines = [f"{rng.randrange(max(0, n - 3), n)} {n} <eps> <eps> {rng.random():.3f}" for n in range(1, 12)]
    for word in rng.choices("AB", k=7):
        lines.append(f"{rng.randrange(12)} {rng.choice([0, 0, 5])} {word} {word} {rng.random():.3f}")
    settings = settings_for(tmp_path, "ab", [*lines, "7 0.5", "11 0.25"]) | {"topology": "minimal"}
    ours = Graph.of(run(settings).out)
    (tmp_path / "words.txt").write_text("<eps> 0\nA 2\nB 3\n")
    kaldi("fstcompile --isymbols=words.txt --osymbols=words.txt G.txt G.fst", cwd=tmp_path)
    given = Graph.of(tmp_path, "G.fst")
    for labels in (labels for size in range(4) for labels in product([2, 3], repeat=size)):
        assert ours.readings(labels) == pytest.approx(given.readings(labels), abs=1e-4)


def test_a_union_of_many_words_stays_small(run, tmp_path):
    letters = [chr(0x4E00 + index) for index in range(300)]
    lines = [f"0 {n} <eps> <eps>\n{n} 0 {letter} {letter}" for n, letter in enumerate(letters, 1)]
    assert run(settings_for(tmp_path, letters, [*lines, "0"])).figures("graph")["arcs"] < 30 * len(letters)


@pytest.mark.parametrize("optimize", ["direct", "determinize_star"])
def test_a_graph_whose_sentences_all_need_a_dropped_word_is_refused(run, tmp_path, optimize):
    settings = settings_for(tmp_path, "ab", ["0 1 A A", "1 2 B B", "2 3 Z Z", "3"])
    with pytest.raises(GraphpipeError, match="would be empty"):
        run(settings | {"optimize": optimize})


@pytest.mark.parametrize(("limit", "what"), [(5, "n-grams"), (12, "states of LG"), (40, "states of TLG")])
def test_counts_past_the_range_of_ids_are_refused(run, tmp_path, monkeypatch, limit, what):
    monkeypatch.setattr(arrays, "MAX_ID", limit)
    words = [(letter * 8, (letter,) * 8) for letter in "abcd"]
    ngrams = {(word,): (-1, None) for word in ["<s>", "</s>", *dict(words)]}
    with pytest.raises(LimitError, match=f"{what} are more than 32-bit ids"):
        run(Task(["<blk>", *"abcd"], words, ngrams).write(tmp_path))
