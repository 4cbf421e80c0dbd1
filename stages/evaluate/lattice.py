"""Lattices: all paths that come close to the best one, so that other weights need no new search.

kaldi-decoder cannot do this job: it takes a graph's weights as they are, and its lattice search has no
limit on the active states.
"""

from typing import Any, NamedTuple

import numpy as np

from graphpipe.errors import LimitError
from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.kernels.pair_table import PairTable, find_pair, number_pair
from graphpipe.types.arrays import Flags, Floats, Ints, Records
from graphpipe.types.fst import EPSILON, Fst

from .search import Pruning

LINK = np.dtype(
    (np.record, [("source", "i4"), ("target", "i4"), ("word", "i4"), ("graph", "f4"), ("acoustic", "f4")])
)
MAX_LINKS = 1 << 26
_FIRST_LINKS_A_FRAME = 128
_NARROWEST_BEAM, _WIDEST_BEAM = 0.01, 1e6
_FULL = -1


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


class _Trellis(NamedTuple):
    """The search's memory. A node is a pair of frame and state."""

    nodes: PairTable
    costs: Floats
    links: Records
    num_links: Ints
    steps: Ints


def search_lattice(
    graph: Fst, scores: Floats, weights: Weights, pruning: Pruning, lattice_beam: float
) -> Lattice:
    """Paths within `lattice_beam` of the best. The graph must be sorted by input label.

    Where no final state is reached, paths end anywhere, as they do in kaldi-decoder.
    """
    room = _FIRST_LINKS_A_FRAME * (len(scores) + 1)
    while True:
        room = min(room, MAX_LINKS)
        nodes = PairTable.empty(room)
        steps = np.zeros(2 * len(scores) + 3, np.int64)
        trellis = _Trellis(
            nodes, np.empty(room + 1, np.float32), np.empty(room, LINK), np.zeros(1, np.int64), steps
        )
        num_nodes = _search(graph, scores, weights, pruning, trellis)
        if num_nodes != _FULL:
            whole = Lattice(trellis.links[: steps[-1]], steps, num_nodes)
            return _pruned(whole, trellis.costs, weights, lattice_beam)
        if room == MAX_LINKS:
            raise LimitError(
                f"Tuning on an utterance of {len(scores):,} frames takes over {MAX_LINKS:,} lattice arcs.",
                "Cut it into shorter ones, or lower eval.beam or eval.max_active.",
            )
        room *= 4


def _pruned(lattice: Lattice, from_start: Floats, weights: Weights, lattice_beam: float) -> Lattice:
    to_end, kept = np.full(lattice.num_nodes, np.inf, np.float32), np.zeros(len(lattice.links), np.bool_)
    _mark_good_links(lattice, weights, from_start, lattice_beam, to_end, kept)
    places = np.flatnonzero(kept)
    links = lattice.links.take(places)
    nodes = np.unique(np.concatenate([[0, lattice.num_nodes - 1], links["source"], links["target"]]))
    for end in ("source", "target"):
        links[end] = np.searchsorted(nodes, links[end])
    return Lattice(links, np.searchsorted(places, lattice.steps), len(nodes))


@subkernel
def _weigh(weights: Weights, word: int, graph_cost: float) -> float:
    return weights.scale * graph_cost + weights.of_kind[weights.kinds[word]]


@kernel
def _search(graph: Fst, scores: Floats, weights: Weights, pruning: Pruning, trellis: _Trellis) -> int:
    """Returns the number of nodes, or _FULL."""
    _reach(trellis, 0, 0, 0.0)
    begin, cutoff = 0, np.inf
    for frame in range(len(scores) + 1):
        _follow_epsilons(graph, weights, trellis, frame, begin, cutoff)
        trellis.steps[2 * frame + 1] = trellis.num_links[0]
        end = trellis.nodes.size[0]
        if frame < len(scores):
            cutoff = _read_frame(graph, scores[frame], weights, trellis, begin, pruning)
        else:
            _end_paths(graph, weights, trellis, begin)
        trellis.steps[2 * frame + 2] = trellis.num_links[0]
        begin = end
        if _is_full(trellis):
            return _FULL
    return begin + 1


@subkernel
def _is_full(trellis: _Trellis) -> bool:
    return max(trellis.num_links[0], trellis.nodes.size[0]) >= len(trellis.links)


@subkernel
def _reach(trellis: _Trellis, frame: int, state: int, cost: float) -> int:
    """The node of a state, whose cost is lowered to `cost`."""
    known = trellis.nodes.size[0]
    node = number_pair(trellis.nodes, frame, state)
    trellis.costs[node] = cost if node == known else min(cost, trellis.costs[node])
    return node


@subkernel
def _add_link(trellis: _Trellis, source: int, target: int, word: int, graph: float, acoustic: float) -> None:
    link = trellis.links[trellis.num_links[0]]
    link["source"], link["target"], link["word"] = source, target, word
    link["graph"], link["acoustic"] = graph, acoustic
    trellis.num_links[0] += 1


@subkernel
def _follow_epsilons(
    graph: Fst, weights: Weights, trellis: _Trellis, frame: int, begin: int, cutoff: float
) -> None:
    """Passes over the frame's nodes until none gets cheaper after its turn. The last pass's links stay."""
    first_link, passes, again = trellis.num_links[0], 0, True
    while again and begin + passes < trellis.nodes.size[0]:
        trellis.num_links[0], node, again = first_link, begin, False
        passes += 1
        while node < trellis.nodes.size[0]:
            state = trellis.nodes.pairs[node, 1]
            for index in range(graph.offsets[state], graph.offsets[state + 1]):
                arc = graph.arcs[index]
                if arc["ilabel"] != EPSILON:
                    break
                cost = np.float32(trellis.costs[node] + _weigh(weights, arc["olabel"], arc["cost"]))
                if cost < cutoff and not _is_full(trellis):
                    earlier = find_pair(trellis.nodes, frame, arc["target"])
                    again |= 0 <= earlier <= node and cost < trellis.costs[earlier]
                    target = _reach(trellis, frame, arc["target"], float(cost))
                    _add_link(trellis, node, target, arc["olabel"], arc["cost"], 0.0)
            node += 1


@subkernel
def _read_frame(
    graph: Fst, scores: Floats, weights: Weights, trellis: _Trellis, begin: int, pruning: Pruning
) -> float:
    """Extends the nodes from `begin` on by one frame, and returns the cost above which it cut paths off."""
    end = trellis.nodes.size[0]
    if begin == end:
        return np.inf
    best = begin + int(np.argmin(trellis.costs[begin:end]))
    width = _beam_for(trellis.costs[begin:end], trellis.costs[best], pruning)
    cutoff = np.inf
    # The best node goes first, so that the cutoff is tight from the start.
    for turn in range(begin, end):
        node = best if turn == begin else begin if turn == best else turn
        if trellis.costs[node] > trellis.costs[best] + width:
            continue
        frame, state = trellis.nodes.pairs[node, 0], trellis.nodes.pairs[node, 1]
        for index in range(graph.offsets[state], graph.offsets[state + 1]):
            arc = graph.arcs[index]
            if arc["ilabel"] == EPSILON:
                continue
            acoustic = -scores[arc["ilabel"] - 1]
            cost = trellis.costs[node] + acoustic + _weigh(weights, arc["olabel"], arc["cost"])
            if cost < cutoff and not _is_full(trellis):
                cutoff = min(cutoff, cost + width)
                target = _reach(trellis, frame + 1, arc["target"], cost)
                _add_link(trellis, node, target, arc["olabel"], arc["cost"], acoustic)
    return cutoff


@subkernel
def _beam_for(costs: Floats, lowest: float, pruning: Pruning) -> float:
    """The beam, widened or narrowed by Kaldi's rules until it holds a fitting number of the costs."""
    if len(costs) <= min(pruning.min_active, pruning.max_active):
        return np.inf
    beam = pruning.beam
    while _count_below(costs, lowest + beam) < pruning.min_active and beam < _WIDEST_BEAM:
        beam *= 1.1
    while _count_below(costs, lowest + beam) > pruning.max_active and beam > _NARROWEST_BEAM:
        beam *= 0.9
    return beam


@subkernel
def _count_below(costs: Floats, limit: float) -> int:
    count = 0
    for cost in costs:
        count += cost <= limit
    return count


@subkernel
def _end_paths(graph: Fst, weights: Weights, trellis: _Trellis, begin: int) -> None:
    end, any_final = trellis.nodes.size[0], False
    for node in range(begin, end):
        any_final |= graph.finals[trellis.nodes.pairs[node, 1]] < np.inf
    for node in range(begin, end):
        final = graph.finals[trellis.nodes.pairs[node, 1]] if any_final else 0.0
        if final < np.inf and not _is_full(trellis):
            _add_link(trellis, node, end, EPSILON, final, 0.0)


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
    return link["acoustic"] + _weigh(weights, link["word"], link["graph"])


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
