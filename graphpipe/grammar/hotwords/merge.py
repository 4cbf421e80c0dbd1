"""Joins G and the arcs that the phrases add into one graph."""

import numpy as np

from graphpipe.fst.connect import coaccessible
from graphpipe.types.arrays import Ints
from graphpipe.types.fst import NOT_FINAL, Fst

from .product import Additions


def merged(G: Fst, added: Additions) -> tuple[Fst, Ints]:
    """G and its additions, without the copies from which no phrase can be finished."""
    origins = np.concatenate([np.arange(G.num_states, dtype=np.int32), added.copies.filled()[:, 0]])
    size = added.size[0]
    new = Fst.from_arcs(added.sources[:size], added.arcs[:size], np.full(len(origins), NOT_FINAL))
    is_live = coaccessible(new, np.arange(len(origins)) < G.num_states)
    new = new.keeping_arcs(is_live[new.arcs["target"]])
    renumbered = np.cumsum(is_live, dtype=np.int32) - 1
    new.arcs["target"] = renumbered[new.arcs["target"]]

    num_copies = int(renumbered[-1]) + 1 - G.num_states
    finals = np.pad(G.finals, (0, num_copies), constant_values=NOT_FINAL)
    boosted = G._replace(arcs=G.arcs.copy())
    boosted.arcs["cost"] -= added.gains
    return boosted.with_arcs(renumbered[new.sources()], new.arcs, finals), origins[is_live]
