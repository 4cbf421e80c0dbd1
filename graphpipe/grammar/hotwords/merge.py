"""Joins G and the arcs that the phrases add into one graph."""

import numpy as np

from graphpipe.kernels.jit import kernel
from graphpipe.types.arrays import Flags, Ints
from graphpipe.types.fst import NOT_FINAL, Fst

from .product import Additions


def merged(G: Fst, added: Additions) -> tuple[Fst, Ints]:
    """G and its additions, without the copies from which no phrase can be finished."""
    sources, arcs = added.sources[: added.size[0]], added.arcs[: added.size[0]]
    origins = np.concatenate([np.arange(G.num_states, dtype=np.int32), added.copies.filled()[:, 0]])
    is_live = np.arange(len(origins)) < G.num_states
    _mark_live(sources, arcs["target"].copy(), is_live)
    renumbered = np.cumsum(is_live, dtype=np.int32) - 1
    kept = np.flatnonzero(is_live[arcs["target"]])
    arcs = arcs.take(kept)
    arcs["target"] = renumbered[arcs["target"]]

    num_copies = int(renumbered[-1]) + 1 - G.num_states
    finals = np.pad(G.finals, (0, num_copies), constant_values=NOT_FINAL)
    boosted = G._replace(arcs=G.arcs.copy())
    boosted.arcs["cost"] -= added.gains
    return boosted.with_arcs(renumbered[sources[kept]], arcs, finals), origins[is_live]


@kernel
def _mark_live(sources: Ints, targets: Ints, is_live: Flags) -> None:
    """Mark each state that leads to a live one. Arcs mostly point forward, so a few sweeps do."""
    changed = True
    while changed:
        changed = False
        for index in range(len(sources) - 1, -1, -1):
            if is_live[targets[index]] and not is_live[sources[index]]:
                is_live[sources[index]] = changed = True
