"""Lattices: all paths that come close to the best one, so that other weights need no new search."""

from typing import Any, NamedTuple

import numpy as np

from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.types.arrays import Flags, Floats, Ints, Records
from graphpipe.types.fst import EPSILON

LINK = np.dtype(
    (np.record, [("source", "i4"), ("target", "i4"), ("word", "i4"), ("graph", "f4"), ("acoustic", "f4")])
)


class Weights(NamedTuple):
    """An arc costs `scale` times its own cost, plus `of_kind[kinds[word]]`."""

    scale: float
    of_kind: Floats
    kinds: Ints


class Lattice(NamedTuple):
    """Paths lead from node 0 to the last node. Step i has the links `steps[i]:steps[i + 1]`.

    Even steps hold epsilon arcs, in any order. Odd steps read a frame; the last one ends the paths.
    """

    links: Records
    steps: Ints
    num_nodes: int

    def best_words(self, weights: Weights) -> Ints:
        costs, arrivals = np.full(self.num_nodes, np.inf, np.float32), np.empty(self.num_nodes, np.int32)
        words = np.empty(self.num_nodes, np.int32)
        return words[_best_words(self, weights, costs, arrivals, words) :]


def pruned(lattice: Lattice, from_start: Floats, weights: Weights, lattice_beam: float) -> Lattice:
    """The links of the paths within `lattice_beam` of the best."""
    to_end, kept = np.full(lattice.num_nodes, np.inf, np.float32), np.zeros(len(lattice.links), np.bool_)
    _mark_good_links(lattice, weights, from_start, lattice_beam, to_end, kept)
    places = np.flatnonzero(kept)
    links = lattice.links.take(places)
    nodes = np.unique(np.concatenate([[0, lattice.num_nodes - 1], links["source"], links["target"]]))
    for end in ("source", "target"):
        links[end] = np.searchsorted(nodes, links[end])
    return Lattice(links, np.searchsorted(places, lattice.steps), len(nodes))


@subkernel
def weigh(weights: Weights, word: int, graph_cost: float) -> float:
    return weights.scale * graph_cost + weights.of_kind[weights.kinds[word]]


@subkernel
def _passes(lattice: Lattice, step: int) -> int:
    """The most passes over a step's links that its costs need to settle."""
    return 1 if step % 2 else lattice.steps[step + 1] - lattice.steps[step]


@kernel
def _mark_good_links(
    lattice: Lattice, weights: Weights, from_start: Floats, lattice_beam: float, to_end: Floats, kept: Flags
) -> None:
    to_end[-1] = 0
    for step in range(len(lattice.steps) - 2, -1, -1):
        for _ in range(_passes(lattice, step)):
            changed = False
            for index in range(lattice.steps[step + 1] - 1, lattice.steps[step] - 1, -1):
                link = lattice.links[index]
                cost = np.float32(to_end[link["target"]] + _link_cost(link, weights))
                if cost < to_end[link["source"]]:
                    to_end[link["source"]], changed = cost, True
            if not changed:
                break
    for index in range(len(kept)):
        link = lattice.links[index]
        through = from_start[link["source"]] + _link_cost(link, weights) + to_end[link["target"]]
        kept[index] = through < to_end[0] + lattice_beam


@subkernel
def _link_cost(link: Any, weights: Weights) -> float:
    return link["acoustic"] + weigh(weights, link["word"], link["graph"])


@kernel
def _best_words(lattice: Lattice, weights: Weights, costs: Floats, arrivals: Ints, words: Ints) -> int:
    """Fills the end of `words`, and returns where they begin."""
    costs[0] = 0
    for step in range(len(lattice.steps) - 1):
        for _ in range(_passes(lattice, step)):
            changed = False
            for index in range(lattice.steps[step], lattice.steps[step + 1]):
                link = lattice.links[index]
                cost = np.float32(costs[link["source"]] + _link_cost(link, weights))
                if cost < costs[link["target"]]:
                    costs[link["target"]], arrivals[link["target"]], changed = cost, index, True
            if not changed:
                break
    node, begin = len(costs) - 1, len(words)
    for _ in range(len(words)):
        if node == 0 or costs[node] == np.inf:
            break
        link = lattice.links[arrivals[node]]
        if link["word"] != EPSILON:
            begin -= 1
            words[begin] = link["word"]
        node = link["source"]
    return begin
