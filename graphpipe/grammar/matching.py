"""Finds the states of a graph again after a plugin has renumbered, trimmed or extended it."""

from typing import NamedTuple

import numpy as np

from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.kernels.search import lower_bound
from graphpipe.types.arrays import Flags, Ints
from graphpipe.types.fst import Fst

NO_STATE = -1
# Arcs with the same labels are told apart by the labels that follow them, up to this many arcs on.
_LOOKAHEAD = 4
# More arcs than this with one label at one state are not matched, so that time stays linear.
_MAX_CANDIDATES = 2000
# Spreads a hash's bits.
_ODD = 0x2545F4914F6CDD1D


class _Matching(NamedTuple):
    origins: Ints  # by new state
    is_matched: Flags  # by old state
    old_labels: Ints  # by old arc: its input label
    new_futures: Ints
    old_futures: Ints


def has_same_arcs(first: Fst, second: Fst) -> bool:
    """Whether the graphs differ in nothing but costs."""
    return first is second or (
        np.array_equal(first.offsets, second.offsets)
        and all(np.array_equal(first.arcs[key], second.arcs[key]) for key in ("ilabel", "olabel", "target"))
    )


def match_states(new: Fst, old: Fst) -> Ints:
    """For each state of `new`, a state of `old` that the same labels lead to from the start, or NO_STATE."""
    old = old.sorted_by("ilabel")
    matching = _Matching(
        origins=np.full(new.num_states, NO_STATE, np.int32),
        is_matched=np.zeros(old.num_states, bool),
        old_labels=old.arcs["ilabel"].copy(),
        new_futures=_futures(new),
        old_futures=_futures(old),
    )
    _follow_both(new, old, matching, np.zeros(new.num_states, np.int32))
    return matching.origins


def _futures(fst: Fst) -> Ints:
    """By state and depth: a hash of the labels on its paths of that many arcs, in whatever order they are."""
    labels = fst.arcs["ilabel"].astype(np.int64) << 32 | fst.arcs["olabel"]
    hashes = [np.isfinite(fst.finals).astype(np.int64)]
    for _ in range(_LOOKAHEAD):
        of_arcs = (labels * _ODD + hashes[-1][fst.arcs["target"]] + 1) * _ODD
        sums = np.concatenate([[0], np.cumsum(of_arcs ^ of_arcs >> 32)])
        hashes.append(np.diff(sums[fst.offsets]) + hashes[0])
    return np.stack(hashes[1:], axis=1)


@kernel
def _follow_both(new: Fst, old: Fst, matching: _Matching, queue: Ints) -> None:
    origins = matching.origins
    origins[0], head, tail = 0, 0, 1
    while head < tail:
        state, head = queue[head], head + 1
        for index in range(new.offsets[state], new.offsets[state + 1]):
            target = new.arcs[index].target
            if origins[target] == NO_STATE:
                origins[target] = _best_target(new, index, old, origins[state], matching)
                if origins[target] != NO_STATE:
                    matching.is_matched[origins[target]] = True
                    queue[tail], tail = target, tail + 1


@subkernel
def _best_target(new: Fst, index: int, old: Fst, old_state: int, matching: _Matching) -> int:
    """Of the old state's arcs with the labels of the new arc `index`, where the most alike one leads."""
    arc, end = new.arcs[index], old.offsets[old_state + 1]
    first = lower_bound(matching.old_labels, old.offsets[old_state], end, arc.ilabel)
    last = lower_bound(matching.old_labels, first, end, arc.ilabel + 1)
    if last - first > _MAX_CANDIDATES:
        return NO_STATE
    best, best_score = NO_STATE, -1
    for candidate in range(first, last):
        other, depth = old.arcs[candidate], 0
        for step in range(_LOOKAHEAD):
            depth += matching.new_futures[arc.target, step] == matching.old_futures[other.target, step]
        # The same future counts most, then the same cost, then a state that is still free.
        score = 4 * depth + 2 * (arc.cost == other.cost) + (not matching.is_matched[other.target])
        if other.olabel == arc.olabel and score > best_score:
            best, best_score = other.target, score
    return best
