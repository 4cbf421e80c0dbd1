"""The beam search that gives a lattice.

kaldi-decoder cannot do this job: it takes a graph's weights as they are, and its lattice search has no
limit on the active states.
"""

from typing import NamedTuple

import numpy as np

from graphpipe.errors import LimitError
from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.kernels.pair_table import PairTable, find_pair, number_pair
from graphpipe.types.arrays import Floats, Ints, Records
from graphpipe.types.fst import EPSILON, Fst

from .lattice import LINK, Lattice, Weights, pruned, weigh
from .search import Pruning

MAX_LINKS = 1 << 26
_FIRST_LINKS_A_FRAME = 128
_NARROWEST_BEAM, _WIDEST_BEAM = 0.01, 1e6
_FULL = -1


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
            return pruned(whole, trellis.costs, weights, lattice_beam)
        if room == MAX_LINKS:
            raise LimitError(
                f"Tuning on an utterance of {len(scores):,} frames takes over {MAX_LINKS:,} lattice arcs.",
                "Cut it into shorter ones, or lower eval.beam or eval.max_active.",
            )
        room *= 4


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
                cost = np.float32(trellis.costs[node] + weigh(weights, arc["olabel"], arc["cost"]))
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
            cost = trellis.costs[node] + acoustic + weigh(weights, arc["olabel"], arc["cost"])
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
