"""Removes what lies on no path from the start to a final state."""

import numpy as np

from graphpipe.kernels.jit import kernel
from graphpipe.types.arrays import Flags, Ints, gather_rows, offsets_of, row_of_items
from graphpipe.types.fst import NOT_FINAL, Fst


def connect(fst: Fst) -> Fst:
    """Also drops arcs of infinite cost. States and arcs keep their order; `fst` itself may be returned."""
    if fst.arcs["cost"].max(initial=0) == np.inf:
        fst = fst.keeping_arcs(fst.arcs["cost"] < np.inf)
    is_useful = accessible(fst, np.arange(fst.num_states) == 0) & coaccessible(fst, fst.finals < NOT_FINAL)
    if is_useful.all():
        return fst
    kept = Fst.with_room(int(is_useful.sum()), fst.num_arcs)
    _copy_useful(fst, is_useful, np.cumsum(is_useful, dtype=np.int32), kept)
    return kept.filled(kept.num_states)


def accessible(fst: Fst, starts: Flags) -> Flags:
    """The states that a path, perhaps of no arcs, leads to from one of `starts`."""
    return _reached(fst.offsets, fst.arcs["target"], starts.copy())


def coaccessible(fst: Fst, ends: Flags) -> Flags:
    """The states from which a path, perhaps of no arcs, leads to one of `ends`."""
    can_end = ends.copy()
    # Reversing all arcs is slow, so sweeps first settle as many states as they cheaply can.
    while 8 * _sweep(fst, can_end) > fst.num_states - np.count_nonzero(can_end):
        pass
    unsettled = np.flatnonzero(~can_end).astype(np.int32)
    offsets, arcs = gather_rows(fst.offsets, unsettled)
    sources, targets = unsettled[row_of_items(offsets)], fst.arcs["target"][arcs]
    if not len(arcs):
        return can_end
    offsets_in = offsets_of(np.bincount(targets, minlength=fst.num_states))
    return _reached(offsets_in, sources[np.argsort(targets)], can_end)


def _reached(offsets: Ints, neighbours: Ints, seeds: Flags) -> Flags:
    _spread(offsets, neighbours, seeds, np.empty(len(seeds), np.int32))
    return seeds


@kernel
def _sweep(fst: Fst, can_end: Flags) -> int:
    """Mark the states that have an arc to a marked one, last state first. Returns how many were new."""
    count = 0
    for state in range(len(can_end) - 1, -1, -1):
        index = fst.offsets[state]
        while not can_end[state] and index < fst.offsets[state + 1]:
            can_end[state] = can_end[fst.arcs[index].target]
            count, index = count + can_end[state], index + 1
    return count


@kernel
def _spread(offsets: Ints, neighbours: Ints, is_reached: Flags, stack: Ints) -> None:
    """Scans the states in order, which memory is fast at. Only those that it has passed use the stack."""
    for scanned in range(len(is_reached)):
        stack[0], size = scanned, int(is_reached[scanned])
        while size:
            size -= 1
            state = stack[size]
            for index in range(offsets[state], offsets[state + 1]):
                neighbour = neighbours[index]
                if neighbour < scanned and not is_reached[neighbour]:
                    stack[size], size = neighbour, size + 1
                is_reached[neighbour] = True


@kernel
def _copy_useful(fst: Fst, is_useful: Flags, useful_so_far: Ints, kept: Fst) -> None:
    size = 0
    for state in range(len(is_useful)):
        if not is_useful[state]:
            continue
        for index in range(fst.offsets[state], fst.offsets[state + 1]):
            target = fst.arcs[index].target
            if is_useful[target]:
                kept.arcs[size] = fst.arcs[index]
                kept.arcs[size].target = useful_so_far[target] - 1
                size += 1
        kept.offsets[useful_so_far[state]] = size
        kept.finals[useful_so_far[state] - 1] = fst.finals[state]
