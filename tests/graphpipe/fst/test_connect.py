"""`connect` and `epsilon_order` on random graphs."""

import numpy as np
import pytest

from graphpipe.fst.connect import connect
from graphpipe.fst.topological_sort import epsilon_order
from graphpipe.types.fst import Fst, make_arcs

pytestmark = pytest.mark.bounds


def random_graph(rng):
    """Each arc's output label is its own number."""
    size = int(rng.integers(1, 60))
    sources, targets = rng.integers(size, size=(2, int(size * rng.uniform(0.5, 3))))
    costs = rng.choice([1, np.inf], len(sources), p=[0.9, 0.1])
    arcs = make_arcs(rng.integers(3, size=len(sources)), np.arange(len(sources)), costs, targets)
    return Fst.from_arcs(sources, arcs, rng.choice([0, np.inf], size, p=[0.05, 0.95]))


def reachability(fst, is_followed):
    """Whether a path of at least one arc leads from each state to each other."""
    reaches = np.zeros((fst.num_states, fst.num_states), bool)
    reaches[fst.sources()[is_followed], fst.arcs["target"][is_followed]] = True
    for middle in range(fst.num_states):
        reaches |= reaches[:, [middle]] & reaches[middle]
    return reaches


@pytest.mark.parametrize("seed", range(3))
def test_connect_keeps_exactly_what_is_on_a_path(seed):
    rng = np.random.default_rng(seed)
    for fst in (random_graph(rng) for _ in range(100)):
        is_finite = np.isfinite(fst.arcs["cost"])
        reaches = reachability(fst, is_finite) | np.eye(fst.num_states, dtype=bool)
        is_useful = reaches[0] & reaches[:, np.isfinite(fst.finals)].any(axis=1)
        is_kept = is_finite & is_useful[fst.sources()] & is_useful[fst.arcs["target"]]
        result, old_number = connect(fst), np.flatnonzero(is_useful)
        assert np.array_equal(result.finals, fst.finals[is_useful])
        assert np.array_equal(result.arcs["olabel"], fst.arcs["olabel"][is_kept])
        assert np.array_equal(old_number[result.sources()], fst.sources()[is_kept])
        assert np.array_equal(old_number[result.arcs["target"]], fst.arcs["target"][is_kept])


def test_epsilon_order_puts_targets_first_unless_there_is_a_cycle():
    rng, cyclic = np.random.default_rng(0), 0
    for fst in (random_graph(rng) for _ in range(200)):
        reaches, order = reachability(fst, fst.arcs["ilabel"] == 0), epsilon_order(fst)
        assert (order is None) == reaches.diagonal().any()
        cyclic += order is None
        if order is not None:
            assert sorted(order) == np.flatnonzero(reaches.any(axis=1)).tolist()
            assert not np.triu(reaches[order][:, order]).any()
    assert 20 < cyclic < 180
