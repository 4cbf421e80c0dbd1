"""The best paths with distinct texts, by a best-first walk back through the lattice.

What is left of a path's cost is known exactly, since `previous` is always the best past. Of the walks that
reach a node with the same text behind them, only the first goes on.
"""

from typing import NamedTuple

import numpy as np

from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.kernels.pair_table import PairTable, number_pair
from graphpipe.types.arrays import Bytes, Ints, Records

from .best_path import SPACE, STEP, prepend, write_step
from .lattice import BEGINNING, JOIN
from .state import NONE, Graph, spoken

_OUT_OF_ROOM = -1
# A walk goes on from `node`. It branched off the walk `parent`, at the join `joint`.
_WALK = np.dtype(
    (np.record, [("cost", "<f4"), ("node", "<i4"), ("suffix", "<i4"), ("parent", "<i4"), ("joint", "<i4")])
)


class _Space(NamedTuple):
    walks: Records
    heap: Ints  # of walks, cheapest first
    sizes: Ints  # of these two
    suffixes: PairTable  # a suffix of the text is a byte and a shorter suffix
    visits: PairTable  # of a node and a suffix
    finished: Ints  # the walks that have reached the beginning


def best_paths(graph: Graph, lattice: Records, beam: float, count: int) -> list[tuple[float, Records, bytes]]:
    """For each path to the last node: what it costs more than the best, its steps and its text."""
    room = 2048
    while True:
        walks, heap = np.empty(room, _WALK), np.empty(room, np.int32)
        tables = PairTable.empty(room - 1), PairTable.empty(room - 1)
        space = _Space(walks, heap, np.zeros(2, np.int64), *tables, np.empty(min(count, room), np.int32))
        found = _walk_all(graph, lattice, beam, space)
        if found != _OUT_OF_ROOM and not found == room < count:
            steps, text = np.empty(room, STEP), np.empty(room, np.uint8)
            ends = np.zeros((found + 1, 2), np.int64)
            if _write_paths(graph, lattice, walks, space.finished[:found], steps, text, ends):
                break
        room *= 4
    bounds, costs = ends.tolist(), walks["cost"][space.finished[:found]].tolist()
    return [
        (cost, steps[first[0] : last[0]].copy(), text[first[1] : last[1]].tobytes())
        for cost, first, last in zip(costs, bounds, bounds[1:], strict=False)
    ]


@kernel
def _walk_all(graph: Graph, lattice: Records, beam: float, space: _Space) -> int:
    found = 0
    _push(space, 0.0, len(lattice) - 1, NONE, NONE, NONE)
    while space.sizes[1] and found < len(space.finished):
        walk = _pop(space)
        outcome = _walk(graph, lattice, beam, space, walk)
        if outcome == _OUT_OF_ROOM:
            return outcome
        space.finished[found] = walk
        found += outcome
    return found


@subkernel
def _walk(graph: Graph, lattice: Records, beam: float, space: _Space, walk: int) -> int:
    """Returns 1 if it reaches the beginning with a new text, and 0 if it meets an earlier walk."""
    cost, index, suffix = space.walks[walk].cost, space.walks[walk].node + 0, space.walks[walk].suffix + 0
    while space.visits.size[0] < len(space.visits.pairs) and space.sizes[0] < len(space.walks):
        if index == BEGINNING and suffix != NONE and _is_at_edge(space, suffix):
            suffix = space.suffixes.pairs[suffix, 1] + 0
        num_visits = space.visits.size[0]
        if number_pair(space.visits, index, suffix) < num_visits:
            return 0
        if index == BEGINNING:
            return 1
        node = lattice[index]
        if node.symbol != JOIN:
            text = spoken(graph, node.symbol).text
            if space.suffixes.size[0] + len(text) > len(space.suffixes.pairs):
                break
            for place in range(len(text) - 1, -1, -1):
                if text[place] != SPACE or not _is_at_edge(space, suffix):
                    suffix = number_pair(space.suffixes, int(text[place]), suffix)
        elif cost + node.cost <= beam:
            _push(space, cost + node.cost, node.other, suffix, walk, index)
        index = node.previous
    return _OUT_OF_ROOM


@subkernel
def _is_at_edge(space: _Space, suffix: int) -> bool:
    """Whether a space before the suffix would leave the words as they are."""
    return bool(suffix == NONE or space.suffixes.pairs[suffix, 0] == SPACE)


@subkernel
def _push(space: _Space, cost: float, node: int, suffix: int, parent: int, joint: int) -> None:
    walk, place = space.walks[space.sizes[0]], space.sizes[1]
    walk.cost, walk.node, walk.suffix, walk.parent, walk.joint = cost, node, suffix, parent, joint
    while place and space.walks[space.heap[(place - 1) >> 1]].cost > walk.cost:
        space.heap[place], place = space.heap[(place - 1) >> 1], (place - 1) >> 1
    space.heap[place] = space.sizes[0]
    space.sizes[0] += 1
    space.sizes[1] += 1


@subkernel
def _pop(space: _Space) -> int:
    heap, walks = space.heap, space.walks
    space.sizes[1] -= 1
    cheapest, moved, place = heap[0], heap[space.sizes[1]], 0
    while 2 * place + 1 < space.sizes[1]:
        child = 2 * place + 1
        child += child + 1 < space.sizes[1] and walks[heap[child + 1]].cost < walks[heap[child]].cost
        if walks[heap[child]].cost >= walks[moved].cost:
            break
        heap[place], place = heap[child], child
    heap[place] = moved
    return cheapest


@kernel
def _write_paths(
    graph: Graph, lattice: Records, walks: Records, finished: Ints, steps: Records, text: Bytes, ends: Ints
) -> bool:
    """One after the other. `ends` gets the numbers of steps and bytes after each. False without room."""
    for path in range(len(finished)):
        first_step, first_byte = ends[path, 0], ends[path, 1]
        count, size = first_step, 0
        # A walk holds the earliest part of its path, and its parents the later ones, each backward.
        walk, stop = finished[path] + 0, BEGINNING
        while walk != NONE:
            begin, index = count, walks[walk].node + 0
            while index != stop:
                if lattice[index].symbol != JOIN:
                    if count == len(steps):
                        return False
                    steps[count].node, count = index, count + 1
                index = lattice[index].previous
            _reverse_nodes(steps[begin:count])
            walk, stop = walks[walk].parent, walks[walk].joint
        for step in steps[first_step:count]:
            piece = spoken(graph, lattice[step.node].symbol).text
            size += len(piece)
            if first_byte + size > len(text):
                return False
            prepend(text, first_byte + size, piece)
            write_step(step, lattice, step.node, size)
        ends[path + 1, 0], ends[path + 1, 1] = count, first_byte + size
    return True


@subkernel
def _reverse_nodes(steps: Records) -> None:
    for place in range(len(steps) // 2):
        early, late = steps[place], steps[len(steps) - 1 - place]
        early.node, late.node = late.node, early.node
