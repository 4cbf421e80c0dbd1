"""Removes the paths that read and write nothing where they do harm: as a whole string, and as a cycle.

Unlike full epsilon removal, both leave other epsilons alone, so a back-off LM keeps its size.
"""

import numpy as np

from graphpipe.errors import LimitError
from graphpipe.types.arrays import Flags, Records
from graphpipe.types.fst import EPSILON, NOT_FINAL, Fst, make_arcs

from .connect import connect
from .renumber import subgraph
from .shortest_distance import shortest_distance
from .topological_sort import on_epsilon_cycles

MAX_STATES_ON_CYCLES = 1000


def is_epsilon(arcs: Records) -> Flags:
    """Which arcs have epsilon on both sides."""
    return (arcs["ilabel"] == EPSILON) & (arcs["olabel"] == EPSILON)


def without_empty_string(fst: Fst) -> tuple[Fst, float]:
    """The connected graph of all other strings, and what the empty one cost, or infinity.

    Until its first label, a path runs through a copy of the graph in which no state is final.
    """
    before_label, after_label = fst.arcs.copy(), fst.arcs.copy()
    before_label["target"][~is_epsilon(fst.arcs)] += fst.num_states
    after_label["target"] += fst.num_states
    doubled = Fst(
        np.concatenate([fst.offsets[:-1], fst.offsets + fst.num_arcs]),
        np.concatenate([before_label, after_label], dtype=fst.arcs.dtype),
        np.concatenate([np.full(fst.num_states, NOT_FINAL), fst.finals]),
    )
    empty_costs = shortest_distance(fst.keeping_arcs(is_epsilon(fst.arcs))).cost + fst.finals
    return connect(doubled), float(empty_costs.min())


def without_epsilon_cycles(fst: Fst) -> Fst:
    """Every string keeps its best cost, and every state its number. Arcs are not sorted.

    A state on a cycle is split into an entrance and an exit. In place of the cycles' own arcs, one epsilon
    stands for the best path from each entrance to each exit.
    """
    is_on_cycle = on_epsilon_cycles(fst.keeping_arcs(is_epsilon(fst.arcs)))
    if not is_on_cycle.any():
        return fst
    if is_on_cycle.sum() > MAX_STATES_ON_CYCLES:
        raise LimitError(
            f"{is_on_cycle.sum():,} states lie on loops with no words (limit {MAX_STATES_ON_CYCLES:,}).",
            "Repeat only what has at least one word.",
        )
    sources = fst.sources()
    is_replaced = is_epsilon(fst.arcs) & is_on_cycle[sources] & is_on_cycle[fst.arcs["target"]]
    cycles, states = subgraph(fst, np.flatnonzero(is_replaced))
    costs = np.array([shortest_distance(cycles, state).cost for state in range(len(states))])

    entrance_of, exit_of = np.arange(fst.num_states), np.arange(fst.num_states)
    entrance_of[states] = fst.num_states + np.arange(len(states))
    # Paths enter at the start, so there it is the entrance that keeps the number.
    entrance_of[0], exit_of[0] = 0, entrance_of[0]
    finals = np.full(fst.num_states + len(states), NOT_FINAL)
    finals[exit_of] = fst.finals

    kept = fst.arcs.compress(~is_replaced)
    kept["target"] = entrance_of[kept["target"]]
    firsts, lasts = np.nonzero(costs < np.inf)
    best_paths = make_arcs(EPSILON, EPSILON, costs[firsts, lasts], exit_of[states[lasts]])
    sources = np.concatenate([exit_of[sources[~is_replaced]], entrance_of[states[firsts]]])
    return Fst.from_arcs(sources, np.concatenate([kept, best_paths]), finals)
