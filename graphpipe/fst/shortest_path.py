"""The cheapest path from the start to a final state."""

from typing import NamedTuple

from graphpipe.types.fst import Fst

from .shortest_distance import NO_ARC, shortest_distance


class Path(NamedTuple):
    arcs: list[int]  # indices into the graph's arcs
    cost: float


def shortest_path(fst: Fst) -> Path:
    """`fst` must have a path. Costs may be negative, but a negative cycle raises NegativeCycleError."""
    distances, sources = shortest_distance(fst), fst.sources()
    totals = distances.cost + fst.finals
    state, arcs = totals.argmin(), []
    while (arc := int(distances.last_arc[state])) != NO_ARC:
        arcs.append(arc)
        state = sources[arc]
    return Path(arcs[::-1], float(totals.min()))
