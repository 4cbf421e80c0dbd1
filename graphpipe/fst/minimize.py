"""Merges the states that have the same future."""

import numpy as np

from graphpipe.types.arrays import Ints, gather_rows
from graphpipe.types.fst import Fst

from .hashing import arc_keys, cost_key, state_keys

# A round looks one word further ahead. A grammar that needs more rounds is left as it is.
_MAX_ROUNDS = 200


def minimized(fst: Fst) -> Fst:
    """Costs are not moved, so push them first."""
    keys, targets = arc_keys(fst.arcs), fst.arcs["target"].astype(np.intp)
    futures, count = cost_key(fst.finals.astype(float)), 0
    for _ in range(_MAX_ROUNDS):
        futures = state_keys(futures, fst.offsets, keys, futures[targets])
        before, count = count, int(np.count_nonzero(np.diff(np.sort(futures)))) + 1
        if count == before:
            return _merged(fst, futures)
    return fst


def _merged(fst: Fst, futures: Ints) -> Fst:
    """Each state gives way to the first with the same future."""
    _, firsts, kinds = np.unique(futures, return_index=True, return_inverse=True)
    kept = np.sort(firsts)
    offsets, rows = gather_rows(fst.offsets, kept)
    arcs = fst.arcs.take(rows)
    arcs["target"] = np.searchsorted(kept, firsts)[kinds[arcs["target"]]]
    return Fst(offsets, arcs, fst.finals[kept])
