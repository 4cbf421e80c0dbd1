import math
import random

import numpy as np
import pytest

from graphpipe.errors import GraphpipeError, LimitError
from graphpipe.fst import determinize
from graphpipe.fst.connect import connect
from graphpipe.fst.empty_paths import without_empty_string, without_epsilon_cycles
from graphpipe.fst.minimize import minimized
from graphpipe.fst.push import pushed, stochasticity
from graphpipe.fst.shortest_path import shortest_path
from graphpipe.fst.topological_sort import epsilon_order
from graphpipe.types.fst import Fst, make_arcs
from tests.support.slots import phrases_of

pytestmark = pytest.mark.bounds
NAMES = ["<eps>", "a", "b", "c"]


def acceptor(arcs, finals):
    sources, targets, labels, costs = zip(*arcs, strict=True)
    size = max(*sources, *targets) + 1
    final_costs = [finals.get(state, math.inf) for state in range(size)]
    return connect(Fst.from_arcs(sources, make_arcs(labels, labels, costs, targets), final_costs))


def random_acceptors(count, word_loops):
    """All have loops of epsilons here and there. Only those with no loop of words are sure to determinize."""
    rng = random.Random(0)
    while count:
        arcs = []
        for _ in range(rng.randint(3, 14)):
            source, target, label = rng.randrange(6), rng.randrange(6), rng.choice([0, 0, 1, 1, 2, 3])
            if not word_loops:
                source, target = sorted([source, target], key=lambda state: state // 2)
                label *= source // 2 != target // 2
            arcs.append((source, target, label, rng.uniform(-1 if label else 0, 2)))
        fst = acceptor(arcs, {rng.randrange(6): rng.random() for _ in range(3)})
        if fst.num_arcs:
            count -= 1
            yield fst


def language(fst):
    return phrases_of(fst, NAMES, 4) if fst.num_states else {}


def is_deterministic(fst):
    pairs = list(zip(fst.sources().tolist(), fst.arcs["ilabel"].tolist(), strict=True))
    return fst.arcs["ilabel"].all() and len(set(pairs)) == len(pairs)


def test_each_phrase_keeps_its_best_cost():
    for fst in random_acceptors(200, word_loops=False):
        result = minimized(determinize.determinized(fst))
        assert is_deterministic(result)
        assert language(result) == pytest.approx(language(fst), abs=1e-4)


def test_loops_without_costs_are_made_deterministic():
    for fst in random_acceptors(200, word_loops=True):
        fst.arcs["cost"] = 0
        result = minimized(determinize.determinized(fst))
        assert is_deterministic(result)
        assert language(result) == pytest.approx(language(fst), abs=1e-4)


def test_loops_of_epsilons_and_the_empty_phrase_are_taken_out():
    for fst in random_acceptors(200, word_loops=True):
        expected, unlooped = language(fst), without_epsilon_cycles(fst)
        assert epsilon_order(unlooped) is not None
        assert language(unlooped) == pytest.approx(expected, abs=1e-5)
        rest, empty_cost = without_empty_string(unlooped)
        assert empty_cost == pytest.approx(expected.pop("", math.inf), abs=1e-5)
        assert language(rest) == pytest.approx(expected, abs=1e-5)
        assert 0 not in rest.arcs["target"]


def test_the_shortest_path_is_a_path_and_none_is_cheaper():
    for fst in random_acceptors(200, word_loops=False):
        path = shortest_path(fst)
        arcs = fst.arcs[path.arcs]
        states = [0, *arcs["target"]]
        assert fst.sources()[path.arcs].tolist() == states[:-1]
        assert path.cost == pytest.approx(arcs["cost"].sum() + fst.finals[states[-1]], abs=1e-5)
        assert path.cost == pytest.approx(min(language(fst).values()), abs=1e-5)


def test_pushing_makes_every_state_sum_to_one():
    fst = acceptor([(0, 1, 1, 1.0), (0, 1, 2, -2.0), (1, 1, 3, 0.01)], {1: 0.5})
    result, lost = pushed(fst)
    assert stochasticity(result) == pytest.approx([0, 0], abs=1e-5)
    assert {words: cost + lost for words, cost in language(result).items()} == pytest.approx(
        language(fst), abs=1e-4
    )
    assert pushed(acceptor([(0, 0, 1, 0.0)], {0: 0})) is None


def test_equal_endings_are_merged():
    arcs = [(0, 1, 1, 0), (0, 2, 2, 0), (1, 3, 3, 0), (2, 4, 3, 0), (3, 3, 1, 1), (4, 4, 1, 1)]
    assert minimized(acceptor(arcs, {3: 0, 4: 0})).num_states == 3
    assert minimized(acceptor(arcs, {3: 0, 4: 0.01})).num_states == 5


def test_no_two_states_of_a_minimal_graph_have_the_same_future():
    for fst in random_acceptors(200, word_loops=True):
        fst.arcs["cost"] = 0
        fst = determinize.determinized(fst)
        futures = fst.finals.round(3).tolist()
        for _ in range(fst.num_states):
            arcs = (fst.arcs_of(state).tolist() for state in range(fst.num_states))
            ahead = [frozenset((label, futures[target]) for label, _, _, target in own) for own in arcs]
            pairs = list(zip(futures, ahead, strict=True))
            futures = list(map(pairs.index, pairs))
        assert minimized(fst).num_states == len(set(futures))


def test_very_long_phrases_are_minimized():
    length = 50_000
    chains = [(state, state + 2, 3, 0) for state in range(1, 2 * length + 1)]
    fst = acceptor([(0, 1, 1, 0), (0, 2, 2, 0), *chains], {2 * length + 1: 0, 2 * length + 2: 0})
    assert minimized(fst).num_states == length + 2


@np.errstate(over="ignore")
def test_subsets_with_the_same_hash_stay_apart(monkeypatch):
    """Run as plain Python, in which the hash can be replaced."""
    monkeypatch.setattr(determinize, "_determinize", determinize._determinize.function)
    monkeypatch.setattr(determinize, "_hash", lambda *_: np.uint64(0))
    for fst in random_acceptors(50, word_loops=False):
        assert language(determinize.determinized(fst)) == pytest.approx(language(fst), abs=1e-4)


def test_loops_whose_costs_agree_but_for_rounding_are_determinized():
    one = [(0, 1, 1, 0), (1, 2, 1, 0.1), (2, 1, 1, 0.2), (1, 5, 2, 0)]
    other = [(0, 3, 1, 0), (3, 4, 1, 0.3), (4, 3, 1, 0.0), (3, 5, 3, 0)]
    assert determinize.determinized(acceptor(one + other, {5: 0})).num_states < 10


def test_a_grammar_with_no_deterministic_form_meets_the_limit(monkeypatch):
    monkeypatch.setattr(determinize, "MAX_ARCS", 20_000)
    arcs = [(0, 1, 1, 0), (1, 1, 1, 1.0), (1, 3, 2, 0), (0, 2, 1, 0), (2, 2, 1, 2.0), (2, 3, 3, 0)]
    with pytest.raises(LimitError, match="grows past 20,024 arcs"):
        determinize.determinized(acceptor(arcs, {3: 0}))


def test_a_grammar_may_grow_beyond_the_first_guess():
    """An `a` thirteenth from the end takes a state for each way in which the last thirteen words can go."""
    tail = [(state, state + 1, label, 0) for state in range(1, 13) for label in (1, 2)]
    fst = acceptor([(0, 0, 1, 0), (0, 0, 2, 0), (0, 1, 1, 0), *tail], {13: 0})
    assert determinize.determinized(fst).num_states == 2**13


@pytest.mark.parametrize("operation", [determinize.determinized, without_epsilon_cycles])
def test_a_negative_loop_of_epsilons_is_refused(operation):
    with pytest.raises(GraphpipeError, match="negative cost"):
        operation(acceptor([(0, 1, 1, 0), (1, 2, 0, 1.0), (2, 1, 0, -1.5)], {2: 0}))
    assert np.isfinite(operation(acceptor([(0, 1, 0, 0.3), (1, 0, 0, -0.3)], {1: 0})).finals).any()
