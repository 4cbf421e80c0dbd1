"""Removes what lies on no path from the start to a final state."""

import numpy as np

from graphpipe.kernels.jit import kernel
from graphpipe.types.arrays import Flags, Ints, offsets_of
from graphpipe.types.fst import Fst


def connect(fst: Fst) -> Fst:
    """Also drops arcs of infinite cost. States and arcs keep their order; `fst` itself may be returned."""
    fst = keep_arcs(fst, fst.arcs["cost"] < np.inf)
    targets = np.ascontiguousarray(fst.arcs["target"])
    from_start = _reached(fst.offsets, targets, np.arange(fst.num_states) == 0)
    offsets_in = offsets_of(np.bincount(targets, minlength=fst.num_states))
    sources = np.empty(fst.num_arcs, np.int32)
    _list_sources(fst, offsets_in.copy(), sources)
    is_useful = from_start & _reached(offsets_in, sources, fst.finals < np.inf)
    if is_useful.all():
        return fst
    fst = keep_arcs(fst, is_useful[fst.sources()] & is_useful[targets])
    arcs = fst.arcs.copy()
    arcs["target"] = offsets_of(is_useful)[arcs["target"]]
    return Fst(offsets_of(np.diff(fst.offsets)[is_useful]), arcs, fst.finals[is_useful])


def keep_arcs(fst: Fst, is_kept: Flags) -> Fst:
    if is_kept.all():
        return fst
    return Fst(offsets_of(is_kept)[fst.offsets], fst.arcs.compress(is_kept), fst.finals)


def _reached(offsets: Ints, neighbours: Ints, seeds: Flags) -> Flags:
    _spread(offsets, neighbours, seeds, np.empty(len(seeds), np.int32))
    return seeds


@kernel
def _list_sources(fst: Fst, next_free: Ints, sources: Ints) -> None:
    for state in range(len(fst.finals)):
        for index in range(fst.offsets[state], fst.offsets[state + 1]):
            target = fst.arcs[index].target
            sources[next_free[target]] = state
            next_free[target] += 1


@kernel
def _spread(offsets: Ints, neighbours: Ints, is_reached: Flags, stack: Ints) -> None:
    size = 0
    for state in range(len(is_reached)):
        if is_reached[state]:
            stack[size], size = state, size + 1
    while size:
        size -= 1
        state = stack[size]
        for index in range(offsets[state], offsets[state + 1]):
            if not is_reached[neighbours[index]]:
                is_reached[neighbours[index]] = True
                stack[size], size = neighbours[index], size + 1
