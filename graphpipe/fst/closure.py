"""The cheapest ways along epsilon arcs. Costs may be negative."""

import math
from typing import NamedTuple

import numpy as np

from graphpipe.errors import GraphpipeError
from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.types.arrays import Flags, Floats, Ints
from graphpipe.types.fst import Fst

NEGATIVE_LOOP = -1
# A loop whose costs cancel out must not look negative through their rounding.
_ROUNDING = 1e-6


class Closure(NamedTuple):
    """The states reached so far are `states[:size[0]]`."""

    states: Ints
    size: Ints
    cost: Floats  # by state: infinite where it is not reached
    hops: Ints  # by state: the number of arcs on the way there
    queue: Ints
    is_queued: Flags

    @staticmethod
    def empty(num_states: int) -> "Closure":
        return Closure(
            states=np.empty(num_states, np.int32),
            size=np.zeros(1, np.int64),
            cost=np.full(num_states, np.inf),
            hops=np.empty(num_states, np.int32),
            queue=np.empty(num_states, np.int32),
            is_queued=np.zeros(num_states, bool),
        )


def costs_from(epsilons: Fst, state: int) -> Floats:
    """The lowest cost from `state` to each state, in a graph that has only epsilon arcs."""
    closure = Closure.empty(epsilons.num_states)
    if _close_from(epsilons, closure, state) == NEGATIVE_LOOP:
        raise negative_loop_error()
    return closure.cost


def negative_loop_error() -> GraphpipeError:
    return GraphpipeError(
        "a loop with no words has a negative cost, so no phrase has a best way.",
        "Raise the costs of its epsilon arcs.",
    )


@kernel
def _close_from(epsilons: Fst, closure: Closure, state: int) -> int:
    reach(closure, state, 0.0, 0)
    return close(epsilons, closure)


@subkernel
def reach(closure: Closure, state: int, cost: float, hops: int) -> bool:
    """Whether this is the best way to the state so far."""
    if not cost < closure.cost[state] - _ROUNDING:
        return False
    if closure.cost[state] == math.inf:
        closure.states[closure.size[0]] = state
        closure.size[0] += 1
    closure.cost[state], closure.hops[state] = cost, hops
    return True


@subkernel
def close(epsilons: Fst, closure: Closure) -> int:
    """Follow the arcs from the states reached. Returns the number of steps taken, or NEGATIVE_LOOP."""
    head, tail, steps = 0, closure.size[0], 0
    for place in range(tail):
        closure.queue[place] = closure.states[place]
        closure.is_queued[closure.states[place]] = True
    while head < tail:
        state = closure.queue[head % len(closure.queue)]
        closure.is_queued[state], head = False, head + 1
        if closure.hops[state] >= closure.size[0]:
            return NEGATIVE_LOOP
        for index in range(epsilons.offsets[state], epsilons.offsets[state + 1]):
            arc, steps = epsilons.arcs[index], steps + 1
            is_better = reach(closure, arc.target, closure.cost[state] + arc.cost, closure.hops[state] + 1)
            if is_better and not closure.is_queued[arc.target]:
                closure.queue[tail % len(closure.queue)] = arc.target
                closure.is_queued[arc.target], tail = True, tail + 1
    return steps + head


@subkernel
def clear(closure: Closure) -> None:
    for place in range(closure.size[0]):
        closure.cost[closure.states[place]] = math.inf
    closure.size[0] = 0
