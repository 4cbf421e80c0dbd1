"""Where epsilons lead from each state, at what cost, and with which output on the way."""

from typing import NamedTuple

import numpy as np

from graphpipe.errors import LimitError
from graphpipe.kernels.arcs import set_arc
from graphpipe.kernels.jit import kernel, subkernel, wide
from graphpipe.kernels.pair_table import PairTable, number_pair
from graphpipe.types.arrays import Flags, Ints, Records
from graphpipe.types.fst import ARC, EPSILON, NOT_FINAL, Fst

# A back-off LM needs fewer than its order. A long row of optional words needs half its length.
MAX_JUMPS_PER_ARC = 64
MIN_JUMPS_ALLOWED = 20_000_000


class Joins(NamedTuple):
    """Output label `first_label + n` stands for the two labels of pair n, one after the other."""

    table: PairTable
    first_label: int

    def with_room(self, extra: int) -> "Joins":
        return self._replace(table=self.table.with_room(extra))


@subkernel
def join_outputs(joins: Joins, first: int, second: int) -> int:
    if first == EPSILON or second == EPSILON:
        return first + second
    return joins.first_label + number_pair(joins.table, first, second)


class Closures(NamedTuple):
    """A jump is a path of epsilons as one arc. Those from a state are `jumps[spans[s, 0]:spans[s, 1]]`."""

    # Whether the state is final or reads a token. Jumps lead only to such states.
    is_stop: Flags
    spans: Ints
    jumps: Records
    has_outputs: bool


def find_closures(fst: Fst, order: Ints, joins: Joins) -> tuple[Closures, Joins]:
    """`fst` must be sorted by input label, and `order` be its `epsilon_order`."""
    is_stop = np.empty(fst.num_states, np.bool_)
    has_outputs = bool(_mark_stops(fst, is_stop))
    closures = Closures(is_stop, np.zeros((fst.num_states, 2), np.int32), np.empty(0, ARC), has_outputs)
    latest_jump, done = np.zeros(fst.num_states, np.int32), 0
    limit = min(max(MAX_JUMPS_PER_ARC * fst.num_arcs, MIN_JUMPS_ALLOWED), 1 << 30)
    while done < len(order):
        if len(closures.jumps) >= limit:
            raise LimitError(
                f"Removing the epsilons would take more than {limit:,} arcs: they form very long rows.",
                "Give a G with fewer epsilon arcs, or choose a target that reads them.",
            )
        jumps = np.empty(min(2 * len(closures.jumps) + 2 * len(order), limit), ARC)
        jumps[: len(closures.jumps)] = closures.jumps
        closures, joins = closures._replace(jumps=jumps), joins.with_room(has_outputs * len(jumps))
        done = _close(fst, order, done, closures, joins, latest_jump)
    return closures, joins


@kernel
def _mark_stops(fst: Fst, is_stop: Flags) -> bool:
    """Returns whether any epsilon arc has an output."""
    has_outputs = False
    for state in range(len(is_stop)):
        index = fst.offsets[state]
        while index < fst.offsets[state + 1] and fst.arcs[index].ilabel == EPSILON:
            has_outputs |= fst.arcs[index].olabel != EPSILON
            index += 1
        is_stop[state] = index < fst.offsets[state + 1] or fst.finals[state] < NOT_FINAL
    return has_outputs


@kernel
def _close(fst: Fst, order: Ints, done: int, closures: Closures, joins: Joins, latest_jump: Ints) -> int:
    """Goes on through `order` while there is room for jumps, and returns how far it came."""
    spans, jumps = closures.spans, closures.jumps
    end = wide(spans[order[done - 1], 1]) if done else 0
    for place in range(done, len(order)):
        state, begin = order[place], end
        for index in range(fst.offsets[state], fst.offsets[state + 1]):
            arc = fst.arcs[index]
            if arc.ilabel != EPSILON:
                break
            if end + 1 + spans[arc.target, 1] - spans[arc.target, 0] > len(jumps):
                return place
            if closures.is_stop[arc.target]:
                end = _add_jump(jumps, begin, end, latest_jump, arc.olabel, arc.cost, arc.target)
            for further in range(spans[arc.target, 0], spans[arc.target, 1]):
                jump = jumps[further]
                output = join_outputs(joins, arc.olabel, jump.olabel)
                end = _add_jump(jumps, begin, end, latest_jump, output, arc.cost + jump.cost, jump.target)
        spans[state, 0], spans[state, 1] = begin, end
    return len(order)


@subkernel
def _add_jump(
    jumps: Records, begin: int, end: int, latest_jump: Ints, output: int, cost: float, target: int
) -> int:
    """Of two ways to a state with the same output, only the cheaper is kept. Returns the new end."""
    known = latest_jump[target]
    if begin <= known < end and jumps[known].target == target and jumps[known].olabel == output:
        jumps[known].cost = min(jumps[known].cost, cost)
        return end
    set_arc(jumps, end, EPSILON, output, cost, target)
    latest_jump[target] = end
    return end + 1
