"""How often a random walk through a graph takes each arc."""

import numpy as np

from graphpipe.types.arrays import Floats, gather_rows
from graphpipe.types.fst import Fst

# The walk is followed until it has ended with all but this probability, or for so many steps.
_NEGLIGIBLE, _MAX_STEPS = 1e-9, 2000


def arc_probabilities(fst: Fst) -> Floats:
    """Each arc's share among the ways on from its state, of which ending is one."""
    sources, costs = fst.sources(), fst.arcs["cost"].astype(np.float64)
    lowest = fst.finals.astype(np.float64).clip(max=np.finfo(np.float32).max)
    np.minimum.at(lowest, sources, costs)
    weights = np.exp(lowest[sources] - costs)
    totals = np.bincount(sources, weights, fst.num_states) + np.exp(lowest - fst.finals)
    return weights / totals[sources]


def expected_visits(fst: Fst, probabilities: Floats) -> Floats:
    """By state, for a walk from the start that takes each arc with its probability."""
    visits, states, shares = np.zeros(fst.num_states), np.zeros(1, np.int64), np.ones(1)
    for _ in range(_MAX_STEPS):
        visits[states] += shares
        offsets, arcs = gather_rows(fst.offsets, states)
        states, places = np.unique(fst.arcs["target"][arcs], return_inverse=True)
        shares = np.bincount(places, np.repeat(shares, np.diff(offsets)) * probabilities[arcs]).astype(float)
        if shares.sum() < _NEGLIGIBLE:
            break
    return visits
