"""Removes epsilons and determinizes in one pass, keeping the best way of each phrase."""

import math
from typing import NamedTuple

import numpy as np

from graphpipe.errors import LimitError
from graphpipe.kernels.arcs import set_arc
from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.kernels.pair_table import PairTable, number_pair
from graphpipe.types.arrays import Floats, Ints
from graphpipe.types.fst import Fst

from .closure import NEGATIVE_LOOP, Closure, clear, close, negative_loop_error, reach
from .empty_paths import is_epsilon
from .quantize import quantized

# The result may have this many arcs, and so many more for each arc that went in.
MAX_ARCS, MAX_ARCS_PER_ARC = 2_000_000, 4
# Memory and time are bounded in proportion to the room for arcs.
_MEMBERS_PER_ARC, _STEPS_PER_ARC = 8, 100
_NO_ROOM, _NONE = -2, -1
_HASH_MULTIPLIER = np.uint64(0xD6E8FEB86659FD93)


class Subsets(NamedTuple):
    """State s of the result stands for the old states `members[offsets[s]:offsets[s + 1]]`."""

    numbers: PairTable  # from a subset's hash, and how many earlier subsets have that hash too
    offsets: Ints
    members: Ints
    owed: Floats  # by member: what the way to it costs beyond what has been paid
    finals: Floats  # by state, not yet rounded to 32 bits


class Moves(NamedTuple):
    """The arcs that leave one subset, in a linked list for each label."""

    labels: Ints
    first: Ints  # by label
    following: Ints  # by arc
    cost: Floats  # by arc


def determinized(fst: Fst) -> Fst:
    """`fst` must be connected. An input and an output together count as one label, so any transducer will do.

    No arc of the result has epsilon on both sides. States are numbered breadth first.
    """
    epsilons, words = fst.keeping_arcs(is_epsilon(fst.arcs)), fst.keeping_arcs(~is_epsilon(fst.arcs))
    pairs = words.arcs["ilabel"].astype(np.int64) << 32 | words.arcs["olabel"]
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
        size = words.num_arcs
        moves = Moves(np.empty(size, int), np.full(size, _NONE), np.empty(size, int), np.empty(size))
        outcome = _determinize(epsilons, words, labels, Closure.empty(fst.num_states), subsets, moves, result)
        if outcome == NEGATIVE_LOOP:
            raise negative_loop_error()
        if outcome != _NO_ROOM:
            return result.filled(outcome)
    raise LimitError(
        f"this grammar grows past {limit:,} arcs as it is made deterministic. "
        "Two loops over the same words at different costs do that.",
        "Simplify it, or give it the option slots.NAME.determinize=false.",
    )


@kernel
def _determinize(
    epsilons: Fst, words: Fst, labels: Ints, closure: Closure, subsets: Subsets, moves: Moves, result: Fst
) -> int:
    """Returns the number of states, _NO_ROOM or NEGATIVE_LOOP."""
    reach(closure, 0, 0.0, 0)
    if close(epsilons, closure) == NEGATIVE_LOOP:
        return NEGATIVE_LOOP
    _number_subset(words, closure, 0.0, subsets, result)
    state, num_arcs, steps = 0, 0, 0
    while state < subsets.numbers.size[0]:
        for place in range(_list_moves(words, labels, subsets, state, moves)):
            label = moves.labels[place]
            example = words.arcs[moves.first[label]]
            steps += _take_moves(words, moves, label, closure)
            closing_steps = close(epsilons, closure)
            if closing_steps == NEGATIVE_LOOP:
                return NEGATIVE_LOOP
            steps += closing_steps
            is_full = subsets.offsets[subsets.numbers.size[0]] + closure.size[0] > len(subsets.members)
            if is_full or num_arcs == len(result.arcs) or steps > _STEPS_PER_ARC * len(result.arcs):
                return _NO_ROOM
            paid = _lowest_cost(words, closure)
            target = _number_subset(words, closure, paid, subsets, result)
            set_arc(result.arcs, num_arcs, example.ilabel, example.olabel, paid, target)
            num_arcs += 1
        state += 1
        result.offsets[state] = num_arcs
    return state


@subkernel
def _list_moves(words: Fst, labels: Ints, subsets: Subsets, state: int, moves: Moves) -> int:
    """Returns the number of labels."""
    count = 0
    for place in range(subsets.offsets[state], subsets.offsets[state + 1]):
        member = subsets.members[place]
        for index in range(words.offsets[member], words.offsets[member + 1]):
            label = labels[index]
            if moves.first[label] == _NONE:
                moves.labels[count], count = label, count + 1
            moves.following[index], moves.first[label] = moves.first[label], index
            moves.cost[index] = subsets.owed[place] + words.arcs[index].cost
    return count


@subkernel
def _take_moves(words: Fst, moves: Moves, label: int, closure: Closure) -> int:
    """Empty the label's list into the closure, and return its length."""
    count = 0
    while moves.first[label] != _NONE:
        index = moves.first[label]
        reach(closure, words.arcs[index].target, moves.cost[index], 0)
        moves.first[label], count = moves.following[index], count + 1
    return count


@subkernel
def _lowest_cost(words: Fst, closure: Closure) -> float:
    lowest = math.inf
    for place in range(closure.size[0]):
        state = closure.states[place]
        has_words = words.offsets[state] < words.offsets[state + 1]
        lowest = min(lowest, closure.cost[state] + (0.0 if has_words else words.finals[state]))
    return lowest


@subkernel
def _number_subset(words: Fst, closure: Closure, paid: float, subsets: Subsets, result: Fst) -> int:
    """Empty the closure into a state of the result, new or old. Only states with words are members."""
    fresh = subsets.numbers.size[0]
    end, final, digest = subsets.offsets[fresh], math.inf, np.uint64(0)
    for place in range(closure.size[0]):
        state = closure.states[place]
        owed = closure.cost[state] - paid
        final = min(final, owed + words.finals[state])
        if words.offsets[state] < words.offsets[state + 1]:
            subsets.members[end], subsets.owed[end], end = state, owed, end + 1
            digest += _hash(np.uint64(state), owed)
    key, collisions = np.int64(_hash(digest, final) >> np.uint64(33)), 0
    number = number_pair(subsets.numbers, key, collisions)
    while number != fresh and not _is_same(
        subsets, number, closure, paid, end - subsets.offsets[fresh], final
    ):
        collisions += 1
        number = number_pair(subsets.numbers, key, collisions)
    clear(closure)
    if number == fresh:
        subsets.offsets[fresh + 1], subsets.finals[fresh], result.finals[fresh] = end, final, final
    return number


@subkernel
def _is_same(subsets: Subsets, number: int, closure: Closure, paid: float, size: int, final: float) -> bool:
    begin, end = subsets.offsets[number], subsets.offsets[number + 1]
    is_same = end - begin == size and quantized(subsets.finals[number]) == quantized(final)
    for place in range(begin, end):
        is_same &= quantized(closure.cost[subsets.members[place]] - paid) == quantized(subsets.owed[place])
    return bool(is_same)


@subkernel
def _hash(value: np.uint64, cost: float) -> np.uint64:
    for part in (np.uint64(1), np.uint64(quantized(cost)), np.uint64(0)):
        value = (value + part) * _HASH_MULTIPLIER
        value ^= value >> np.uint64(32)
    return value
