"""The epsilon closures of all states at once, with the outputs on the way.

Each state's closure is built from those of its targets, so the epsilons must have no cycle.
"""

from typing import NamedTuple

import numpy as np

from graphpipe.errors import LimitError
from graphpipe.kernels.arcs import set_arc
from graphpipe.kernels.jit import kernel, subkernel, wide
from graphpipe.kernels.pair_table import PairTable, number_pair
from graphpipe.types.arrays import Flags, Ints, Records
from graphpipe.types.fst import ARC, EPSILON, NOT_FINAL, Fst

# A back-off LM needs fewer than its order. A long row of optional words needs half its length.
MAX_PATHS_PER_ARC = 64
MIN_PATHS_ALLOWED = 20_000_000


class OutputPairs(NamedTuple):
    """Output label `first_label + n` stands for the two labels of pair n, one after the other."""

    table: PairTable
    first_label: int

    def with_room(self, extra: int) -> "OutputPairs":
        return self._replace(table=self.table.with_room(extra))


@subkernel
def join_outputs(pairs: OutputPairs, first: int, second: int) -> int:
    if first == EPSILON or second == EPSILON:
        return first + second
    return pairs.first_label + number_pair(pairs.table, first, second)


class Closures(NamedTuple):
    """Each path of epsilons as one arc. Those from state s are `paths[spans[s, 0]:spans[s, 1]]`."""

    # Whether the state is final or reads a token. Paths lead only to such states.
    is_useful: Flags
    spans: Ints
    paths: Records
    has_outputs: bool


def epsilon_closures(fst: Fst, order: Ints, pairs: OutputPairs) -> tuple[Closures, OutputPairs]:
    """`fst` must be sorted by input label, and `order` be its `epsilon_order`."""
    is_useful = np.empty(fst.num_states, np.bool_)
    has_outputs = bool(_mark_useful(fst, is_useful))
    closures = Closures(is_useful, np.zeros((fst.num_states, 2), np.int32), np.empty(0, ARC), has_outputs)
    # By target, the last path that was added to it.
    latest, done = np.zeros(fst.num_states, np.int32), 0
    limit = min(max(MAX_PATHS_PER_ARC * fst.num_arcs, MIN_PATHS_ALLOWED), 1 << 30)
    while done < len(order):
        if len(closures.paths) >= limit:
            raise LimitError(
                f"Removing the epsilons would take more than {limit:,} arcs: they form very long rows.",
                "Give a G with fewer epsilon arcs, or choose a target that reads them.",
            )
        paths = np.empty(min(2 * len(closures.paths) + 2 * len(order), limit), ARC)
        paths[: len(closures.paths)] = closures.paths
        closures, pairs = closures._replace(paths=paths), pairs.with_room(has_outputs * len(paths))
        done = _close(fst, order, done, closures, pairs, latest)
    return closures, pairs


@kernel
def _mark_useful(fst: Fst, is_useful: Flags) -> bool:
    """Returns whether any epsilon arc has an output."""
    has_outputs = False
    for state in range(len(is_useful)):
        index = fst.offsets[state]
        while index < fst.offsets[state + 1] and fst.arcs[index].ilabel == EPSILON:
            has_outputs |= fst.arcs[index].olabel != EPSILON
            index += 1
        is_useful[state] = index < fst.offsets[state + 1] or fst.finals[state] < NOT_FINAL
    return has_outputs


@kernel
def _close(fst: Fst, order: Ints, done: int, closures: Closures, pairs: OutputPairs, latest: Ints) -> int:
    """Goes on through `order` while there is room for paths, and returns how far it came."""
    spans, paths = closures.spans, closures.paths
    end = wide(spans[order[done - 1], 1]) if done else 0
    for place in range(done, len(order)):
        state, begin = order[place], end
        for index in range(fst.offsets[state], fst.offsets[state + 1]):
            arc = fst.arcs[index]
            if arc.ilabel != EPSILON:
                break
            if end + 1 + spans[arc.target, 1] - spans[arc.target, 0] > len(paths):
                return place
            if closures.is_useful[arc.target]:
                end = _add_path(paths, begin, end, latest, arc.olabel, arc.cost, arc.target)
            for further in range(spans[arc.target, 0], spans[arc.target, 1]):
                path = paths[further]
                output = join_outputs(pairs, arc.olabel, path.olabel)
                end = _add_path(paths, begin, end, latest, output, arc.cost + path.cost, path.target)
        spans[state, 0], spans[state, 1] = begin, end
    return len(order)


@subkernel
def _add_path(
    paths: Records, begin: int, end: int, latest: Ints, output: int, cost: float, target: int
) -> int:
    """Of two ways to a state with the same output, only the cheaper is kept. Returns the new end."""
    known = latest[target]
    if begin <= known < end and paths[known].target == target and paths[known].olabel == output:
        paths[known].cost = min(paths[known].cost, cost)
        return end
    set_arc(paths, end, EPSILON, output, cost, target)
    latest[target] = end
    return end + 1
