"""Finds the states of a graph again after a plugin has renumbered, trimmed or extended it."""

import numpy as np

from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.kernels.search import lower_bound
from graphpipe.types.arrays import Ints
from graphpipe.types.fst import Fst

NO_STATE = -1
# Arcs with the same labels are told apart by the labels that follow them, up to this many arcs on.
_LOOKAHEAD = 4
# More arcs than this with one label at one state are not matched, so that time stays linear.
_MAX_CANDIDATES = 2000
# Spreads a hash's bits.
_ODD = 0x2545F4914F6CDD1D


def has_same_arcs(first: Fst, second: Fst) -> bool:
    """Whether the graphs differ in nothing but costs."""
    return first is second or (
        np.array_equal(first.offsets, second.offsets)
        and all(np.array_equal(first.arcs[key], second.arcs[key]) for key in ("ilabel", "olabel", "target"))
    )


def match_states(new: Fst, old: Fst) -> Ints:
    """For each state of `new`, a state of `old` that the same labels lead to from the start, or NO_STATE."""
    old = old.sorted_by("ilabel")
    origins = np.full(new.num_states, NO_STATE, np.int32)
    _follow_both(new, old, old.arcs["ilabel"].copy(), _futures(new), _futures(old), origins)
    return origins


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
def _follow_both(
    new: Fst, old: Fst, old_labels: Ints, new_futures: Ints, old_futures: Ints, origins: Ints
) -> None:
    queue, is_matched = np.zeros(len(origins), np.int32), np.zeros(len(old.finals), np.bool_)
    origins[0], head, tail = 0, 0, 1
    while head < tail:
        state, head = queue[head], head + 1
        begin, end = old.offsets[origins[state]], old.offsets[origins[state] + 1]
        for index in range(new.offsets[state], new.offsets[state + 1]):
            arc = new.arcs[index]
            if origins[arc.target] != NO_STATE:
                continue
            first = lower_bound(old_labels, begin, end, arc.ilabel)
            last = lower_bound(old_labels, first, end, arc.ilabel + 1)
            best = -1
            for candidate in range(first, last if last - first <= _MAX_CANDIDATES else first):
                other = old.arcs[candidate]
                # The same future counts most, then the same cost, then a state that is still free.
                depth = _shared_depth(new_futures, arc.target, old_futures, other.target)
                score = 4 * depth + 2 * (arc.cost == other.cost) + (not is_matched[other.target])
                if other.olabel == arc.olabel and score > best:
                    origins[arc.target], best = other.target, score
            if best >= 0:
                is_matched[origins[arc.target]] = True
                queue[tail], tail = arc.target, tail + 1


@subkernel
def _shared_depth(new_futures: Ints, new_state: int, old_futures: Ints, old_state: int) -> int:
    depth = 0
    while depth < _LOOKAHEAD and new_futures[new_state, depth] == old_futures[old_state, depth]:
        depth += 1
    return depth
