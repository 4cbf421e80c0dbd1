"""Weighted subset construction in the tropical semiring, which removes epsilons in the same pass."""

import math
from typing import NamedTuple

import numpy as np

from graphpipe.errors import LimitError
from graphpipe.kernels.arcs import set_arc
from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.kernels.pair_table import PairTable, number_pair
from graphpipe.types.arrays import Floats, Ints
from graphpipe.types.fst import Fst

from .empty_paths import is_epsilon
from .quantize import quantized
from .shortest_distance import NEGATIVE_CYCLE, NO_ARC, Distances, NegativeCycleError, clear, reach, relax

# The result may have this many arcs, and so many more for each arc that went in.
MAX_ARCS, MAX_ARCS_PER_ARC = 2_000_000, 4
# Memory and time are bounded in proportion to the room for arcs.
_MEMBERS_PER_ARC, _STEPS_PER_ARC = 8, 100
_NO_ROOM = -2
_HASH_MULTIPLIER = np.uint64(0xD6E8FEB86659FD93)


class Subsets(NamedTuple):
    """State s of the result stands for the old states `members[offsets[s]:offsets[s + 1]]`."""

    numbers: PairTable  # from a subset's hash, and how many earlier subsets have that hash too
    offsets: Ints
    members: Ints
    residual: Floats  # by member: its residual weight
    finals: Floats  # by state, not yet rounded to 32 bits


class ArcLists(NamedTuple):
    """The arcs that leave one subset, in a linked list for each label."""

    labels: Ints
    first: Ints  # by label
    following: Ints  # by arc
    cost: Floats  # by arc


def determinized(fst: Fst) -> Fst:
    """`fst` must be connected. An input and an output together count as one label, so any transducer will do.

    No arc of the result has epsilon on both sides. States are numbered breadth first, and arcs are not
    sorted. Raises LimitError where the result grows too large, as it does if there is no deterministic form.
    """
    epsilons, labelled = fst.keeping_arcs(is_epsilon(fst.arcs)), fst.keeping_arcs(~is_epsilon(fst.arcs))
    pairs = labelled.arcs["ilabel"].astype(np.int64) << 32 | labelled.arcs["olabel"]
    labels = np.unique(pairs, return_inverse=True)[1]
    limit = MAX_ARCS + MAX_ARCS_PER_ARC * fst.num_arcs
    # Most grammars do not grow, and need no room for the limit.
    for room in (2 * fst.num_arcs + 10_000, limit):
        result = Fst.with_room(room + 1, room)
        subsets = Subsets(
            PairTable.empty(room + 1),
            np.zeros(room + 2, np.int64),
            np.empty(_MEMBERS_PER_ARC * room, np.int32),
            np.empty(_MEMBERS_PER_ARC * room),
            np.empty(room + 2),
        )
        size = labelled.num_arcs
        lists = ArcLists(np.empty(size, int), np.full(size, NO_ARC), np.empty(size, int), np.empty(size))
        closure = Distances.empty(fst.num_states)
        outcome = _determinize(epsilons, labelled, labels, closure, subsets, lists, result)
        if outcome == NEGATIVE_CYCLE:
            raise NegativeCycleError
        if outcome != _NO_ROOM:
            return result.filled(outcome)
    raise LimitError(
        f"this grammar grows past {limit:,} arcs as it is made deterministic. "
        "Two loops over the same words at different costs do that.",
        "Simplify it, or turn its option `determinize` off.",
    )


@kernel
def _determinize(
    epsilons: Fst,
    labelled: Fst,
    labels: Ints,
    closure: Distances,
    subsets: Subsets,
    lists: ArcLists,
    result: Fst,
) -> int:
    """Returns the number of states, _NO_ROOM or NEGATIVE_CYCLE."""
    reach(closure, 0, 0.0, NO_ARC, 0)
    if relax(epsilons, closure) == NEGATIVE_CYCLE:
        return NEGATIVE_CYCLE
    _number_subset(labelled, closure, 0.0, subsets, result)
    state, num_arcs, steps = 0, 0, 0
    while state < subsets.numbers.size[0]:
        for place in range(_list_arcs(labelled, labels, subsets, state, lists)):
            label = lists.labels[place]
            example = labelled.arcs[lists.first[label]]
            steps += _take_arcs(labelled, lists, label, closure)
            closing_steps = relax(epsilons, closure)
            if closing_steps == NEGATIVE_CYCLE:
                return NEGATIVE_CYCLE
            steps += closing_steps
            is_full = subsets.offsets[subsets.numbers.size[0]] + closure.size[0] > len(subsets.members)
            if is_full or num_arcs == len(result.arcs) or steps > _STEPS_PER_ARC * len(result.arcs):
                return _NO_ROOM
            arc_cost = _lowest_cost(labelled, closure)
            target = _number_subset(labelled, closure, arc_cost, subsets, result)
            set_arc(result.arcs, num_arcs, example.ilabel, example.olabel, arc_cost, target)
            num_arcs += 1
        state += 1
        result.offsets[state] = num_arcs
    return state


@subkernel
def _list_arcs(labelled: Fst, labels: Ints, subsets: Subsets, state: int, lists: ArcLists) -> int:
    """Returns the number of labels."""
    count = 0
    for place in range(subsets.offsets[state], subsets.offsets[state + 1]):
        member = subsets.members[place]
        for index in range(labelled.offsets[member], labelled.offsets[member + 1]):
            label = labels[index]
            if lists.first[label] == NO_ARC:
                lists.labels[count], count = label, count + 1
            lists.following[index], lists.first[label] = lists.first[label], index
            lists.cost[index] = subsets.residual[place] + labelled.arcs[index].cost
    return count


@subkernel
def _take_arcs(labelled: Fst, lists: ArcLists, label: int, closure: Distances) -> int:
    """Empty the label's list into the closure, and return its length."""
    count = 0
    while lists.first[label] != NO_ARC:
        index = lists.first[label]
        reach(closure, labelled.arcs[index].target, lists.cost[index], NO_ARC, 0)
        lists.first[label], count = lists.following[index], count + 1
    return count


@subkernel
def _lowest_cost(labelled: Fst, closure: Distances) -> float:
    lowest = math.inf
    for place in range(closure.size[0]):
        state = closure.states[place]
        has_labels = labelled.offsets[state] < labelled.offsets[state + 1]
        lowest = min(lowest, closure.cost[state] + (0.0 if has_labels else labelled.finals[state]))
    return lowest


@subkernel
def _number_subset(labelled: Fst, closure: Distances, arc_cost: float, subsets: Subsets, result: Fst) -> int:
    """Empty the closure into a state of the result, new or old. Only states with labels are members."""
    fresh = subsets.numbers.size[0]
    end, final, digest = subsets.offsets[fresh], math.inf, np.uint64(0)
    for state in closure.states[: closure.size[0]]:
        closure.cost[state] -= arc_cost
        final = min(final, closure.cost[state] + labelled.finals[state])
        if labelled.offsets[state] < labelled.offsets[state + 1]:
            subsets.members[end], subsets.residual[end], end = state, closure.cost[state], end + 1
            digest += _hash(np.uint64(state), closure.cost[state])
    key, collisions = int(np.int64(_hash(digest, final) >> np.uint64(33))), 0
    number = number_pair(subsets.numbers, key, collisions)
    while number != fresh and not _is_same(subsets, number, closure, end - subsets.offsets[fresh], final):
        collisions += 1
        number = number_pair(subsets.numbers, key, collisions)
    clear(closure)
    if number == fresh:
        subsets.offsets[fresh + 1], subsets.finals[fresh], result.finals[fresh] = end, final, final
    return number


@subkernel
def _is_same(subsets: Subsets, number: int, closure: Distances, size: int, final: float) -> bool:
    begin, end = subsets.offsets[number], subsets.offsets[number + 1]
    is_same = end - begin == size and quantized(subsets.finals[number]) == quantized(final)
    for place in range(begin, end):
        is_same &= quantized(closure.cost[subsets.members[place]]) == quantized(subsets.residual[place])
    return bool(is_same)


@subkernel
def _hash(value: np.uint64, cost: float) -> np.uint64:
    for part in (np.uint64(1), np.uint64(quantized(cost)), np.uint64(0)):
        value = (value + part) * _HASH_MULTIPLIER
        value ^= value >> np.uint64(32)
    return value
