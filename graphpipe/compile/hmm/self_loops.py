"""Adds self-loops as Kaldi's reordering does: each follows the transition that leaves its HMM state.

So a state has a copy for each transition that enters it, with that transition's self-loop. A copy of a wide
state does not repeat its arcs, but takes an epsilon to the bare state, which has no self-loop. Epsilons, too,
lead to the bare state.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from graphpipe.compile.ctc.last_tokens import LastTokens, find_last_tokens, token_span
from graphpipe.compile.ctc.shapes import SHAPES
from graphpipe.kernels.arcs import set_arc
from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.kernels.prefetch import AHEAD, prefetch
from graphpipe.kernels.search import lower_bound
from graphpipe.parallel import for_each_span, ordered_map, row_spans
from graphpipe.progress import with_progress
from graphpipe.types.arrays import Flags, Floats, Ints, check_id_range
from graphpipe.types.fst import EPSILON, NOT_FINAL, Fst, FstStream
from graphpipe.types.hmm import Transitions

# An epsilon costs the decoder time, so states with up to this many arcs are copied whole.
MAX_COPIED_ARCS = 3


class _Plan(NamedTuple):
    fst: Fst
    entering: LastTokens
    has_bare: Flags  # by state
    first_copies: Ints  # by state: the number of its first copy, which is the bare one if it has one
    self_loop: Ints  # these three by the transition that enters a copy
    loop_cost: Floats
    leaving_cost: Floats


def add_self_loops(fst: Fst, transitions: Transitions, scale: float) -> FstStream:
    """`fst` reads transition-ids, none of them a self-loop. The result is not sorted."""
    plan = _Plan(
        fst,
        find_last_tokens(fst, SHAPES["compact"], len(transitions.cost)),
        np.zeros(fst.num_states, np.bool_),
        np.zeros(fst.num_states + 1, np.int32),
        transitions.self_loop,
        scale * transitions.cost[transitions.self_loop],
        scale * transitions.leaving_cost,
    )
    _mark_epsilon_targets(plan)
    spans = row_spans(fst.offsets)
    max_arcs = for_each_span(_count_copies, spans, plan)
    check_id_range(int(plan.first_copies.sum(dtype=np.int64)), "states of HCLG")
    np.cumsum(plan.first_copies, dtype=np.int32, out=plan.first_copies)

    def write_block(index: int) -> Fst:
        begin, end = spans[index]
        block = Fst.with_room(int(plan.first_copies[end] - plan.first_copies[begin]), max_arcs[index])
        _write_copies(begin, end, plan, block)
        return block.filled(block.num_states)

    def blocks() -> Iterator[Fst]:
        return ordered_map(write_block, with_progress(range(len(spans)), "adding self-loops"))

    return FstStream(int(plan.first_copies[-1]), blocks)


@kernel
def _mark_epsilon_targets(plan: _Plan) -> None:
    plan.has_bare[0] = True
    for index in range(len(plan.fst.arcs)):
        if plan.fst.arcs[index].ilabel == EPSILON:
            plan.has_bare[plan.fst.arcs[index].target] = True


@kernel
def _count_copies(begin: int, end: int, plan: _Plan) -> int:
    """Put each state's number of copies in `first_copies[state + 1]`, and return a bound on their arcs."""
    max_arcs = 0
    for state in range(begin, end):
        first, last = token_span(plan.entering, state)
        num_arcs = plan.fst.offsets[state + 1] - plan.fst.offsets[state]
        if last - first > 1 and num_arcs > MAX_COPIED_ARCS:
            plan.has_bare[state] = True
        plan.first_copies[state + 1] = last - first + plan.has_bare[state]
        max_arcs += num_arcs + (last - first) * (MAX_COPIED_ARCS + 1)
    return max_arcs


@kernel
def _write_copies(begin: int, end: int, plan: _Plan, block: Fst) -> None:
    count = size = 0
    for state in range(begin, end):
        first, last = token_span(plan.entering, state)
        is_wide = plan.fst.offsets[state + 1] - plan.fst.offsets[state] > MAX_COPIED_ARCS
        for place in range(first - plan.has_bare[state], last):
            entered_by = plan.entering.tokens[place] if place >= first else EPSILON
            leaving_cost = plan.leaving_cost[entered_by]
            if entered_by != EPSILON and is_wide and plan.has_bare[state]:
                set_arc(block.arcs, size, EPSILON, EPSILON, leaving_cost, plan.first_copies[state])
                size, block.finals[count] = size + 1, NOT_FINAL
            else:
                size = _copy_arcs(plan, state, leaving_cost, block, size)
                block.finals[count] = plan.fst.finals[state] + leaving_cost
            if plan.self_loop[entered_by]:
                itself = plan.first_copies[begin] + count
                set_arc(
                    block.arcs, size, plan.self_loop[entered_by], EPSILON, plan.loop_cost[entered_by], itself
                )
                size += 1
            count += 1
            block.offsets[count] = size


@subkernel
def _copy_arcs(plan: _Plan, state: int, added_cost: float, block: Fst, size: int) -> int:
    arcs = plan.fst.arcs
    for index in range(plan.fst.offsets[state], plan.fst.offsets[state + 1]):
        prefetch(plan.first_copies, arcs[min(index + 2 * AHEAD, len(arcs) - 1)].target)
        arc = arcs[index]
        target = _copy_entered(plan, arc.target, arc.ilabel)
        set_arc(block.arcs, size, arc.ilabel, arc.olabel, arc.cost + added_cost, target)
        size += 1
    return size


@subkernel
def _copy_entered(plan: _Plan, state: int, transition: int) -> int:
    if transition == EPSILON or plan.first_copies[state + 1] == plan.first_copies[state] + 1:
        return plan.first_copies[state]
    first, last = token_span(plan.entering, state)
    return plan.first_copies[state + 1] - last + lower_bound(plan.entering.tokens, first, last, transition)
