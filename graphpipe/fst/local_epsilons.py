"""Local epsilon removal: only what makes a graph smaller."""

from typing import NamedTuple

import numpy as np

from graphpipe.kernels.arcs import set_arc
from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.kernels.prefetch import AHEAD, prefetch
from graphpipe.types.arrays import Ints, Records
from graphpipe.types.fst import EPSILON, NOT_FINAL, Fst

_MERGED = -1
_SEVERAL = 2


class _Merge(NamedTuple):
    fst: Fst
    entries: Ints  # by state: how many arcs enter it, up to _SEVERAL; or _MERGED


def without_local_epsilons(fst: Fst) -> Fst:
    """A state that one input epsilon alone enters gives its arcs to that epsilon's source.

    That is not done where two outputs would meet on one arc, nor twice in a row. The arcs are left unsorted.
    """
    merge = _Merge(fst, np.zeros(fst.num_states, np.int8))
    _count_entries(merge)
    count = _choose_states(merge)
    result = Fst.with_room(fst.num_states - count, fst.num_arcs - count)
    numbers = np.cumsum(merge.entries != _MERGED, dtype=np.int32)
    numbers -= 1
    _write_states(merge, result)
    _renumber_targets(result.arcs, numbers)
    return result


@kernel
def _count_entries(merge: _Merge) -> None:
    merge.entries[0] = _SEVERAL
    for index in range(len(merge.fst.arcs)):
        target = merge.fst.arcs[index].target
        merge.entries[target] = min(merge.entries[target] + 1, _SEVERAL)


@kernel
def _choose_states(merge: _Merge) -> int:
    fst, count = merge.fst, 0
    for state in range(len(fst.finals)):
        if merge.entries[state] == _MERGED:
            continue
        for index in range(fst.offsets[state], fst.offsets[state + 1]):
            arc = fst.arcs[index]
            is_only_entry = arc.ilabel == EPSILON and merge.entries[arc.target] == 1
            if is_only_entry and arc.target != state and (arc.olabel == EPSILON or _is_mute(fst, arc.target)):
                merge.entries[arc.target], merge.entries[state] = _MERGED, _SEVERAL
                count += 1
    return count


@subkernel
def _is_mute(fst: Fst, state: int) -> bool:
    """Whether every way on from the state is an arc without an output."""
    for index in range(fst.offsets[state], fst.offsets[state + 1]):
        if fst.arcs[index].olabel != EPSILON:
            return False
    return fst.finals[state] == NOT_FINAL


@kernel
def _write_states(merge: _Merge, result: Fst) -> None:
    fst, count, size = merge.fst, 0, 0
    for state in range(len(fst.finals)):
        if merge.entries[state] == _MERGED:
            continue
        final = fst.finals[state]
        for index in range(fst.offsets[state], fst.offsets[state + 1]):
            arc = fst.arcs[index]
            if arc.ilabel != EPSILON or merge.entries[arc.target] != _MERGED:
                result.arcs[size] = arc
                size += 1
                continue
            final = min(final, arc.cost + fst.finals[arc.target])
            for following in range(fst.offsets[arc.target], fst.offsets[arc.target + 1]):
                moved = fst.arcs[following]
                olabel = max(arc.olabel, moved.olabel)
                set_arc(result.arcs, size, moved.ilabel, olabel, arc.cost + moved.cost, moved.target)
                size += 1
        result.finals[count], result.offsets[count + 1] = final, size
        count += 1


@kernel
def _renumber_targets(arcs: Records, numbers: Ints) -> None:
    for index in range(len(arcs)):
        prefetch(numbers, arcs[min(index + AHEAD, len(arcs) - 1)].target)
        arcs[index].target = numbers[arcs[index].target]
