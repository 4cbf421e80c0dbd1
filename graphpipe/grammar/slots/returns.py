"""Fewer states to return to, and so fewer copies of a slot. The states passed over keep their numbers."""

from itertools import pairwise

import numpy as np

from graphpipe.errors import ConfigError
from graphpipe.fst.empty_paths import is_epsilon
from graphpipe.fst.quantize import quantized
from graphpipe.fst.replace import NO_CALL
from graphpipe.types.arrays import Flags, Ints, gather_rows, row_of_items
from graphpipe.types.fst import Fst
from graphpipe.types.ngrams import MAX_ORDER


def with_equal_returns_merged(G: Fst, calls: Ints) -> Fst:
    """Of the states after a tag that have the same arcs, return to the first. No cost changes.

    In an n-gram LM such states are common: many words were seen before the tag just once.
    """
    rows = np.flatnonzero(calls != NO_CALL)
    returns, return_of_row = np.unique(G.arcs["target"][rows], return_inverse=True)
    offsets, items = gather_rows(G.offsets, returns)
    arcs = G.arcs.take(items)
    table = np.stack([arcs["ilabel"], arcs["olabel"], arcs["target"], quantized(arcs["cost"])], axis=1)
    table = table[np.lexsort((*table.T, row_of_items(offsets)))]
    tables = (table[begin:end].tobytes() for begin, end in pairwise(offsets.tolist()))
    futures, first_with = zip(quantized(G.finals[returns]).tolist(), tables, strict=True), dict[object, int]()
    firsts = np.fromiter(map(first_with.setdefault, futures, returns.tolist()), np.int32)
    return _redirected(G, rows, firsts[return_of_row])


def with_one_return(G: Fst, is_tag: Flags, name: str) -> Fst:
    """Lead all these arcs to the one of their targets that the others back off to: the tag's own history."""
    backs_off = is_epsilon(G.arcs)
    shorter = np.arange(G.num_states)
    shorter[G.sources()[backs_off]] = G.arcs["target"][backs_off]
    returns = states = shortest = np.unique(G.arcs["target"][is_tag])
    for _ in range(MAX_ORDER):
        states = shorter[states]
        shortest = np.where(np.isin(states, returns), states, shortest)
    if len(np.unique(shortest)) > 1:
        raise ConfigError(
            f"The slot {name} cannot be shared: the states after its tag do not back off to one of them.",
            f"Sharing needs a back-off LM. Remove slots.{name}.share.",
        )
    return _redirected(G, is_tag, shortest[0])


def _redirected(G: Fst, rows: Ints | Flags, targets: Ints) -> Fst:
    arcs = G.arcs.view(np.uint8).copy().view(G.arcs.dtype)
    arcs["target"][rows] = targets
    return G._replace(arcs=arcs)
