"""The topological order and the cycles of the arcs that read epsilon, by Kahn's algorithm."""

import numpy as np

from graphpipe.kernels.jit import kernel
from graphpipe.types.arrays import Flags, Ints
from graphpipe.types.fst import EPSILON, Fst

from .renumber import reversed_arcs


def epsilon_order(fst: Fst) -> Ints | None:
    """The states with input epsilons, each after those that these lead to; None if they form a cycle."""
    order, is_after_cycle = _sorted(fst)
    return None if is_after_cycle.any() else order[::-1].copy()


def on_epsilon_cycles(fst: Fst) -> Flags:
    """Which states lie on a cycle of input epsilons, or on a path of them from one cycle to another."""
    return _sorted(fst)[1] & _sorted(reversed_arcs(fst))[1]


def _sorted(fst: Fst) -> tuple[Ints, Flags]:
    """The order as far as there is one, and the states that a cycle leads to."""
    arcs_in, order = np.zeros(fst.num_states, np.int32), np.empty(fst.num_states, np.int32)
    count = _remove_sources(fst, arcs_in, np.zeros(fst.num_states, bool), order)
    return order[:count], arcs_in > 0


@kernel
def _remove_sources(fst: Fst, arcs_in: Ints, has_epsilon: Flags, order: Ints) -> int:
    """Lists each state that no epsilon enters and takes its own epsilons away, until there is none."""
    for state in range(len(arcs_in)):
        for index in range(fst.offsets[state], fst.offsets[state + 1]):
            if fst.arcs[index].ilabel == EPSILON:
                arcs_in[fst.arcs[index].target] += 1
                has_epsilon[state] = True
    count = done = 0
    for state in range(len(arcs_in)):
        if has_epsilon[state] and not arcs_in[state]:
            order[count], count = state, count + 1
    while done < count:
        for index in range(fst.offsets[order[done]], fst.offsets[order[done] + 1]):
            arc = fst.arcs[index]
            if arc.ilabel == EPSILON:
                arcs_in[arc.target] -= 1
                if has_epsilon[arc.target] and not arcs_in[arc.target]:
                    order[count], count = arc.target, count + 1
        done += 1
    return count
