"""Removes input epsilons by folding them backward, into the arcs that come before them.

Folding forward would copy the unigram state's arcs into every state. Backward, an arc into a state gets one
more copy for each state that it backs off to, so the size stays linear. Only the start has no arc before it:
a new start state takes the arcs of all the states that epsilons lead to from the old one.
"""

import numpy as np

from graphpipe.errors import GraphpipeError
from graphpipe.kernels.arcs import set_arc
from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.kernels.pair_table import PairTable
from graphpipe.kernels.prefetch import AHEAD, prefetch
from graphpipe.parallel import for_each_span, row_spans
from graphpipe.types.arrays import Flags, Ints, Records, check_id_range, gather_rows, offsets_of, row_of_items
from graphpipe.types.fst import ARC, EPSILON, NOT_FINAL, Fst, make_arcs

from .epsilon_closure import Closures, OutputPairs, epsilon_closures, join_outputs

_DROPPED = -1


def remove_epsilons(fst: Fst, order: Ints, num_outputs: int) -> tuple[Fst, Ints]:
    """`fst` must be connected and sorted by input label, and `order` be its `epsilon_order`.

    The result is connected, and sorted by input label and then by target. An arc may come to have several
    outputs: the label `num_outputs + n` stands for the two labels in row n of the array that is returned.
    """
    closures, pairs = epsilon_closures(fst, order, OutputPairs(PairTable.empty(0), num_outputs))
    start, pairs = _new_start(fst, closures, pairs)
    start_size, sizes = np.empty(1, np.int64), np.empty(fst.num_states, np.int64)
    is_entered = np.zeros(fst.num_states, np.bool_)
    spans = row_spans(fst.offsets)
    _count_copies(0, 1, start, closures, start_size, is_entered)
    for_each_span(_count_copies, spans, fst, closures, sizes, is_entered)

    is_kept = is_entered & closures.is_useful
    numbers = np.where(is_kept, np.cumsum(is_kept, dtype=np.int32), np.int32(_DROPPED))
    offsets = offsets_of(np.concatenate([start_size, sizes[is_kept]]))
    check_id_range(int(offsets[-1]), "arcs without epsilons")
    result = Fst(offsets, np.empty(offsets[-1], ARC), np.concatenate([start.finals, fst.finals[is_kept]]))
    pairs = pairs.with_room(int(start_size[0]))
    _write_copies(0, 1, start, np.zeros(1, np.int32), closures, numbers, pairs, result)
    if closures.has_outputs:
        # Joined outputs are numbered as they appear, so the states must come one after the other.
        for begin, end in spans:
            pairs = pairs.with_room(int(sizes[begin:end].sum()))
            _write_copies(begin, end, fst, numbers, closures, numbers, pairs, result)
    else:
        for_each_span(_write_copies, spans, fst, numbers, closures, numbers, pairs, result)
    return result, pairs.table.filled()


def _new_start(fst: Fst, closures: Closures, pairs: OutputPairs) -> tuple[Fst, OutputPairs]:
    """One state, whose arcs still lead into `fst`."""
    staying = make_arcs(EPSILON, EPSILON, 0, 0)
    paths = np.concatenate([staying, closures.paths[slice(*closures.spans[0])]], dtype=ARC)
    offsets, items = gather_rows(fst.offsets, paths["target"])
    arcs, before = fst.arcs.take(items), paths.take(row_of_items(offsets))
    pairs = pairs.with_room(len(arcs))
    _prepend(before, arcs, pairs)
    endings = paths["cost"] + fst.finals[paths["target"]]
    if np.any((endings < NOT_FINAL) & (paths["olabel"] != EPSILON)):
        raise GraphpipeError(
            "A sentence has output but no input, and a graph without epsilons has no arc to put it on.",
            "Give each sentence of the grammar a spoken word, or choose a target that reads epsilons.",
        )
    start = Fst.from_arcs(np.zeros(len(arcs)), arcs, [endings.min(initial=NOT_FINAL)])
    return start.sorted_by("ilabel"), pairs


@kernel
def _prepend(paths: Records, arcs: Records, pairs: OutputPairs) -> None:
    for index in range(len(arcs)):
        arcs[index].olabel = join_outputs(pairs, paths[index].olabel, arcs[index].olabel)
        arcs[index].cost += paths[index].cost


@kernel
def _count_copies(begin: int, end: int, fst: Fst, closures: Closures, sizes: Ints, is_entered: Flags) -> None:
    for state in range(begin, end):
        size = 0
        for index in range(fst.offsets[state], fst.offsets[state + 1]):
            prefetch(closures.spans, _later_target(fst, index + AHEAD))
            target = fst.arcs[index].target
            if fst.arcs[index].ilabel == EPSILON:
                continue
            first_path, end_path = closures.spans[target, 0], closures.spans[target, 1]
            size += closures.is_useful[target] + end_path - first_path
            # Closures are transitive, so a state that is marked already has its own marked too.
            if not is_entered[target]:
                is_entered[target] = True
                for path in range(first_path, end_path):
                    is_entered[closures.paths[path].target] = True
        sizes[state] = size


@kernel
def _write_copies(
    begin: int,
    end: int,
    fst: Fst,
    places: Ints,
    closures: Closures,
    numbers: Ints,
    pairs: OutputPairs,
    result: Fst,
) -> None:
    """State s of `fst` becomes state `places[s]` of `result`, and a target t becomes `numbers[t]`."""
    for state in range(begin, end):
        if places[state] == _DROPPED:
            continue
        size = first_of_label = result.offsets[places[state]]
        for index in range(fst.offsets[state], fst.offsets[state + 1]):
            prefetch(numbers, _later_target(fst, index + 2 * AHEAD))
            prefetch(closures.spans, _later_target(fst, index + 2 * AHEAD))
            prefetch(closures.paths, closures.spans[_later_target(fst, index + AHEAD), 0])
            arc = fst.arcs[index]
            if arc.ilabel == EPSILON:
                continue
            if numbers[arc.target] != _DROPPED:
                set_arc(result.arcs, size, arc.ilabel, arc.olabel, arc.cost, numbers[arc.target])
                size += 1
            for further in range(closures.spans[arc.target, 0], closures.spans[arc.target, 1]):
                path = closures.paths[further]
                output = join_outputs(pairs, arc.olabel, path.olabel)
                set_arc(result.arcs, size, arc.ilabel, output, arc.cost + path.cost, numbers[path.target])
                size += 1
            if index + 1 == fst.offsets[state + 1] or fst.arcs[index + 1].ilabel != arc.ilabel:
                _sort_by_target(result.arcs, first_of_label, size)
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
