"""The order, or the cycles, of arcs that read nothing."""

import numpy as np

from graphpipe.kernels.jit import kernel
from graphpipe.types.arrays import Ints
from graphpipe.types.fst import EPSILON, Fst

_NEW, _OPEN, _DONE = range(3)


def epsilon_order(fst: Fst) -> Ints | None:
    """The states with epsilon arcs, each after those that these lead to; None if they form a cycle."""
    order, stack = np.empty(fst.num_states, np.int32), np.empty((fst.num_states, 2), np.int64)
    count = _sort_depth_first(fst, np.zeros(fst.num_states, np.int8), stack, order)
    return order[:count] if count >= 0 else None


@kernel
def _sort_depth_first(fst: Fst, progress: Ints, stack: Ints, order: Ints) -> int:
    count = 0
    for root in range(len(progress)):
        if progress[root] == _DONE:
            continue
        state, index, depth, has_epsilon = root, fst.offsets[root], 0, False
        progress[root] = _OPEN
        while True:
            while index < fst.offsets[state + 1] and fst.arcs[index].ilabel != EPSILON:
                index += 1
            if index < fst.offsets[state + 1]:
                target, index, has_epsilon = fst.arcs[index].target, index + 1, True
                if progress[target] == _OPEN:
                    return -1
                if progress[target] == _NEW:
                    stack[depth, 0], stack[depth, 1] = state, index
                    state, index, depth, has_epsilon = target, fst.offsets[target], depth + 1, False
                    progress[target] = _OPEN
                continue
            progress[state] = _DONE
            if has_epsilon:
                order[count], count = state, count + 1
            if depth == 0:
                break
            depth -= 1
            state, index, has_epsilon = stack[depth, 0], stack[depth, 1], True
    return count
