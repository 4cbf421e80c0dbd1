"""Shortest distances in the tropical semiring, by Bellman-Ford with a queue. Costs may be negative."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from graphpipe.errors import GraphpipeError
from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.types.arrays import Flags, Floats, Ints
from graphpipe.types.fst import Fst

NEGATIVE_CYCLE = NO_ARC = -1
# A smaller gain is rounding, and must not make a cycle whose costs cancel out look negative.
DELTA = 1e-6


class NegativeCycleError(GraphpipeError):
    def __init__(self, cause: str = "a loop with no words has a negative cost.", remedy: str = "") -> None:
        super().__init__(cause, remedy or "Raise the costs of its epsilon arcs, so that a best path exists.")


class Distances(NamedTuple):
    """The states reached so far are `states[:size[0]]`. The other arrays but the queue are by state."""

    states: Ints
    size: Ints
    cost: Floats  # infinite where the state is not reached
    last_arc: Ints  # of the best path
    path_length: Ints
    queue: Ints
    is_queued: Flags
    delta: float

    @staticmethod
    def empty(num_states: int, dtype: DTypeLike = float, delta: float = DELTA) -> "Distances":
        states, last_arc, path_length, queue = np.empty((4, num_states), np.int64)
        cost, is_queued = np.full(num_states, np.inf, dtype), np.zeros(num_states, bool)
        return Distances(states, np.zeros(1, np.int64), cost, last_arc, path_length, queue, is_queued, delta)


def shortest_distance(fst: Fst, start: int | Floats = 0, delta: float = DELTA) -> Distances:
    """From one state, or from all states, each with its initial cost. Sums have the precision of those."""
    initial = np.where(np.arange(fst.num_states) == start, 0, np.inf) if isinstance(start, int) else start
    distances = Distances.empty(fst.num_states, initial.dtype, delta)
    if _relax_from(fst, initial, distances) == NEGATIVE_CYCLE:
        raise NegativeCycleError
    return distances


@kernel
def _relax_from(fst: Fst, initial: Floats, distances: Distances) -> int:
    for state in range(len(initial)):
        reach(distances, state, initial[state], NO_ARC, 0)
    return relax(fst, distances)


@subkernel
def reach(distances: Distances, state: int, cost: float, last_arc: int, path_length: int) -> bool:
    """Records a path to the state if it is the best so far, and says whether it was."""
    if not cost < distances.cost[state] - distances.delta:
        return False
    if distances.cost[state] == math.inf:
        distances.states[distances.size[0]] = state
        distances.size[0] += 1
    distances.cost[state], distances.last_arc[state] = cost, last_arc
    distances.path_length[state] = path_length
    return True


@subkernel
def relax(fst: Fst, distances: Distances) -> int:
    """Follows all arcs from the states reached. Returns the number of steps taken, or NEGATIVE_CYCLE."""
    queue, is_queued = distances.queue, distances.is_queued
    head, tail, steps = 0, distances.size[0], 0
    for place in range(tail):
        queue[place], is_queued[distances.states[place]] = distances.states[place], True
    while head < tail:
        state = queue[head % len(queue)]
        is_queued[state], head = False, head + 1
        length = distances.path_length[state] + 1
        if length > distances.size[0]:
            return NEGATIVE_CYCLE
        for index in range(fst.offsets[state], fst.offsets[state + 1]):
            arc, steps = fst.arcs[index], steps + 1
            is_better = reach(distances, arc.target, distances.cost[state] + arc.cost, index, length)
            if is_better and not is_queued[arc.target]:
                queue[tail % len(queue)] = arc.target
                is_queued[arc.target], tail = True, tail + 1
    return steps + head


@subkernel
def clear(distances: Distances) -> None:
    for state in distances.states[: distances.size[0]]:
        distances.cost[state] = math.inf
    distances.size[0] = 0
