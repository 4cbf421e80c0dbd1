"""Removes input epsilons by folding them backward, into the arcs that come before them.

Folding forward would copy the unigram state's arcs into every state. Backward, an arc into a state gets one
more copy for each state that it backs off to, so the size stays linear. Only the start has no arc before it:
a new start state takes the arcs of all the states that epsilons lead to from the old one.
"""

from typing import NamedTuple

import numpy as np

from graphpipe.errors import GraphpipeError
from graphpipe.formats.torch_file import Ragged
from graphpipe.kernels.arcs import set_arc
from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.kernels.pair_table import PairTable
from graphpipe.kernels.prefetch import AHEAD, prefetch
from graphpipe.parallel import for_each_span, row_spans
from graphpipe.types.arrays import Flags, Ints, Records, check_id_range, gather_rows, offsets_of, row_of_items
from graphpipe.types.fst import ARC, EPSILON, NOT_FINAL, Fst, make_arcs

from .closures import Closures, Joins, find_closures, join_outputs
from .contract import checked_epsilon_order

_DROPPED = -1


class Folded(NamedTuple):
    fst: Fst
    # The words of each output label, if some arc came to have several. Else labels are words, as before.
    outputs: Ragged | None


def fold_epsilons(fst: Fst, num_outputs: int) -> Folded:
    """`fst` must be connected and sorted by input label. So is the result, and then by target."""
    closures, joins = find_closures(fst, checked_epsilon_order(fst), Joins(PairTable.empty(0), num_outputs))
    start, joins = _new_start(fst, closures, joins)
    start_size, sizes = np.empty(1, np.int64), np.empty(fst.num_states, np.int64)
    is_entered = np.zeros(fst.num_states, np.bool_)
    spans = row_spans(fst.offsets)
    _count_copies(0, 1, start, closures, start_size, is_entered)
    for_each_span(_count_copies, spans, fst, closures, sizes, is_entered)

    is_kept = is_entered & closures.is_stop
    numbers = np.where(is_kept, np.cumsum(is_kept, dtype=np.int32), np.int32(_DROPPED))
    offsets = offsets_of(np.concatenate([start_size, sizes[is_kept]]))
    check_id_range(int(offsets[-1]), "arcs without epsilons")
    folded = Fst(offsets, np.empty(offsets[-1], ARC), np.concatenate([start.finals, fst.finals[is_kept]]))
    joins = joins.with_room(int(start_size[0]))
    _write_copies(0, 1, start, np.zeros(1, np.int32), closures, numbers, joins, folded)
    if closures.has_outputs:
        # Joined outputs are numbered as they appear, so the states must come one after the other.
        for begin, end in spans:
            joins = joins.with_room(int(sizes[begin:end].sum()))
            _write_copies(begin, end, fst, numbers, closures, numbers, joins, folded)
    else:
        for_each_span(_write_copies, spans, fst, numbers, closures, numbers, joins, folded)
    return Folded(folded, _spelled_out(joins, folded))


def _new_start(fst: Fst, closures: Closures, joins: Joins) -> tuple[Fst, Joins]:
    """One state, whose arcs still lead into `fst`."""
    staying = make_arcs(EPSILON, EPSILON, 0, 0)
    jumps = np.concatenate([staying, closures.jumps[slice(*closures.spans[0])]], dtype=ARC)
    offsets, items = gather_rows(fst.offsets, jumps["target"])
    arcs, before = fst.arcs.take(items), jumps.take(row_of_items(offsets))
    joins = joins.with_room(len(arcs))
    _prepend(before, arcs, joins)
    endings = jumps["cost"] + fst.finals[jumps["target"]]
    if np.any((endings < NOT_FINAL) & (jumps["olabel"] != EPSILON)):
        raise GraphpipeError(
            "A sentence has output but no input, and a graph without epsilons has no arc to put it on.",
            "Give each sentence of lm.fst a spoken word, or choose a target that reads epsilons.",
        )
    start = Fst.from_arcs(np.zeros(len(arcs)), arcs, [endings.min(initial=NOT_FINAL)])
    return start.sorted_by("ilabel"), joins


def _spelled_out(joins: Joins, folded: Fst) -> Ragged | None:
    if not joins.table.size[0] or folded.arcs["olabel"].max() < joins.first_label:
        return None
    rows: list[tuple[int, ...]] = [(), *((word,) for word in range(1, joins.first_label))]
    for first, second in joins.table.filled().tolist():
        rows.append(rows[first] + rows[second])
    words = np.array([word for row in rows for word in row], np.int32)
    return Ragged(offsets_of(np.array([len(row) for row in rows])), words)


@kernel
def _prepend(jumps: Records, arcs: Records, joins: Joins) -> None:
    for index in range(len(arcs)):
        arcs[index].olabel = join_outputs(joins, jumps[index].olabel, arcs[index].olabel)
        arcs[index].cost += jumps[index].cost


@kernel
def _count_copies(begin: int, end: int, fst: Fst, closures: Closures, sizes: Ints, is_entered: Flags) -> None:
    for state in range(begin, end):
        size = 0
        for index in range(fst.offsets[state], fst.offsets[state + 1]):
            prefetch(closures.spans, _later_target(fst, index + AHEAD))
            target = fst.arcs[index].target
            if fst.arcs[index].ilabel == EPSILON:
                continue
            first_jump, end_jump = closures.spans[target, 0], closures.spans[target, 1]
            size += closures.is_stop[target] + end_jump - first_jump
            # Closures are transitive, so a state that is marked already has its own marked too.
            if not is_entered[target]:
                is_entered[target] = True
                for jump in range(first_jump, end_jump):
                    is_entered[closures.jumps[jump].target] = True
        sizes[state] = size


@kernel
def _write_copies(
    begin: int, end: int, fst: Fst, places: Ints, closures: Closures, numbers: Ints, joins: Joins, folded: Fst
) -> None:
    """State s of `fst` becomes state `places[s]` of `folded`, and a target t becomes `numbers[t]`."""
    for state in range(begin, end):
        if places[state] == _DROPPED:
            continue
        size = first_of_label = folded.offsets[places[state]]
        for index in range(fst.offsets[state], fst.offsets[state + 1]):
            prefetch(numbers, _later_target(fst, index + 2 * AHEAD))
            prefetch(closures.spans, _later_target(fst, index + 2 * AHEAD))
            prefetch(closures.jumps, closures.spans[_later_target(fst, index + AHEAD), 0])
            arc = fst.arcs[index]
            if arc.ilabel == EPSILON:
                continue
            if numbers[arc.target] != _DROPPED:
                set_arc(folded.arcs, size, arc.ilabel, arc.olabel, arc.cost, numbers[arc.target])
                size += 1
            for further in range(closures.spans[arc.target, 0], closures.spans[arc.target, 1]):
                jump = closures.jumps[further]
                output = join_outputs(joins, arc.olabel, jump.olabel)
                set_arc(folded.arcs, size, arc.ilabel, output, arc.cost + jump.cost, numbers[jump.target])
                size += 1
            if index + 1 == fst.offsets[state + 1] or fst.arcs[index + 1].ilabel != arc.ilabel:
                _sort_by_target(folded.arcs, first_of_label, size)
                first_of_label = size


@subkernel
def _later_target(fst: Fst, index: int) -> int:
    return fst.arcs[min(index, len(fst.arcs) - 1)].target


@subkernel
def _sort_by_target(arcs: Records, begin: int, end: int) -> None:
    """A Shell sort of arcs with one input label. k2 counts a graph as sorted only with this order too."""
    gap = 1
    while 3 * gap < end - begin:
        gap = 3 * gap + 1
    while gap:
        for index in range(begin + gap, end):
            arc = arcs[index]
            ilabel, olabel, cost, target = arc.ilabel, arc.olabel, arc.cost, arc.target
            place = index
            while place >= begin + gap and arcs[place - gap].target > target:
                arcs[place] = arcs[place - gap]
                place -= gap
            set_arc(arcs, place, ilabel, olabel, cost, target)
        gap //= 3
