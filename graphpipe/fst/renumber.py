"""The same arcs with other states or labels. A state's arcs keep their order, and no argument is changed."""

import numpy as np

from graphpipe.types.arrays import Ints
from graphpipe.types.fst import Fst, make_arcs


def with_start_first(fst: Fst, start: int) -> Fst:
    """Swap the numbers of the start state and state 0."""
    if start <= 0:
        return fst
    swapped = np.arange(fst.num_states, dtype=np.int32)
    swapped[[0, start]] = start, 0
    result = Fst.from_arcs(swapped[fst.sources()], fst.arcs, fst.finals[swapped])
    result.arcs["target"] = swapped[result.arcs["target"]]
    return result


def relabelled(fst: Fst, labels: Ints) -> Fst:
    """Label n becomes `labels[n]`, on both sides."""
    arcs = fst.arcs.copy()
    arcs["ilabel"], arcs["olabel"] = labels[arcs["ilabel"]], labels[arcs["olabel"]]
    return fst._replace(arcs=arcs)


def subgraph(fst: Fst, places: Ints) -> tuple[Fst, Ints]:
    """The arcs at these places, between just the states that they touch; and those states' old numbers."""
    sources, arcs = fst.sources_of(places), fst.arcs.take(places)
    is_touched = np.zeros(fst.num_states, bool)
    is_touched[sources] = is_touched[arcs["target"]] = True
    states, numbers = np.flatnonzero(is_touched), np.empty(fst.num_states, np.int32)
    numbers[states] = np.arange(len(states))
    arcs["target"] = numbers[arcs["target"]]
    return Fst.from_arcs(numbers[sources], arcs, fst.finals[states]), states


def reversed_arcs(fst: Fst) -> Fst:
    """Each arc turned round. States keep their numbers and final costs."""
    arcs = make_arcs(fst.arcs["ilabel"], fst.arcs["olabel"], fst.arcs["cost"], fst.sources())
    return Fst.from_arcs(fst.arcs["target"], arcs, fst.finals)
