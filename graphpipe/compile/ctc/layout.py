"""Which states of TLG each state of LG becomes. They are numbered in a row:

1. its blank state, for the start and after a blank;
2. a token state for each of its last tokens;
3. any helper states: groups of arcs and then their complements, or Eesen's two blank loops.
"""

from typing import NamedTuple

from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.kernels.search import find_sorted
from graphpipe.types.arrays import Ints
from graphpipe.types.fst import EPSILON, Fst

from .groups import Groups, cut_groups, group_of, group_width
from .last_tokens import LastTokens, token_span
from .shapes import Shape


class Expansion(NamedTuple):
    lg: Fst
    labels: Ints  # the input labels of LG's arcs
    last: LastTokens
    shape: Shape
    blank: int
    # An epsilon costs the decoder time, so one is added only where it saves this many arcs.
    min_shared_arcs: int
    min_saving_by_groups: int
    blank_states: Ints  # by state of LG: the number of its blank state


class LgState(NamedTuple):
    """One state of LG. Its arcs are sorted, so its epsilon arcs come before its token arcs."""

    number: int
    first_arc: int
    first_token_arc: int
    end_arc: int
    first_token: int  # in `last.tokens`
    num_tokens: int
    num_groups: int
    num_helpers: int


@kernel
def count_states(begin: int, end: int, plan: Expansion, groups: Groups) -> int:
    """Put how many states each becomes in `blank_states[state + 1]`, and return a bound on the arcs."""
    max_arcs = 0
    for number in range(begin, end):
        state = lay_out(plan, number, groups)
        plan.blank_states[number + 1] = 1 + state.num_tokens + state.num_helpers
        # LG's arcs stand once in the blank state or its helpers. Each of these may add a blank loop, an
        # epsilon to each group, and one other epsilon.
        max_arcs += state.end_arc - state.first_arc + 2 + state.num_helpers * (state.num_groups + 2)
        for token in plan.last.tokens[state.first_token : state.first_token + state.num_tokens]:
            max_arcs += 3  # a blank, a repeat and an epsilon
            if not shares_blank_state(plan, state, token):
                first_copy, end_copy = copied_arcs(state, groups, token)
                max_arcs += state.first_token_arc - state.first_arc + end_copy - first_copy
    return max_arcs


@subkernel
def lay_out(plan: Expansion, number: int, groups: Groups) -> LgState:
    """It fills `groups` too, if the state has any."""
    first_arc, end_arc = plan.lg.offsets[number], plan.lg.offsets[number + 1]
    first_token_arc = first_arc
    while first_token_arc < end_arc and plan.labels[first_token_arc] == EPSILON:
        first_token_arc += 1
    first_token, end_token = token_span(plan.last, number)
    num_arcs, num_tokens = end_arc - first_token_arc, end_token - first_token
    state = LgState(number, first_arc, first_token_arc, end_arc, first_token, num_tokens, 0, 0)
    num_groups = num_helpers = 0
    if plan.shape.blank_loops:
        num_helpers = (num_tokens > 0) + (num_arcs > 0)
    elif plan.shape.exact and num_arcs * num_tokens >= plan.min_saving_by_groups:
        num_groups, num_helpers = _group_arcs(plan, state, groups)
    return LgState(
        number, first_arc, first_token_arc, end_arc, first_token, num_tokens, num_groups, num_helpers
    )


@subkernel
def _group_arcs(plan: Expansion, state: LgState, groups: Groups) -> tuple[int, int]:
    """The number of groups, without and with their complements; 0 where grouping does not pay."""
    tokens = plan.last.tokens[state.first_token : state.first_token + state.num_tokens]
    num_copying = num_complements = 0
    for token in tokens:
        num_copying += not shares_blank_state(plan, state, token)
    width, saving = group_width(state.end_arc - state.first_token_arc, num_copying)
    num_groups = cut_groups(plan.labels, state.first_token_arc, state.end_arc, width, groups)
    if saving < plan.min_saving_by_groups or num_groups < 2:
        return 0, 0
    for token in tokens:
        group = group_of(groups, num_groups, token)
        is_new = num_complements == 0 or groups.left_out[num_complements - 1] != group
        if is_new and not shares_blank_state(plan, state, token):
            groups.left_out[num_complements] = group
            num_complements += 1
    return num_groups, num_groups + num_complements


@subkernel
def shares_blank_state(plan: Expansion, state: LgState, token: int) -> bool:
    """Whether the token's state takes an epsilon to the blank state instead of copying its arcs.

    Exact CTC allows that only where the token cannot come next.
    """
    if not plan.shape.exact:
        return True
    if state.end_arc - state.first_arc < plan.min_shared_arcs:
        return False
    if state.first_arc < state.first_token_arc and plan.last.carried[token]:
        return False
    return find_sorted(plan.labels, state.first_token_arc, state.end_arc, token) < 0


@subkernel
def copied_arcs(state: LgState, groups: Groups, token: int) -> tuple[int, int]:
    """The span of token arcs that a token state copies, if it does not share the blank state."""
    if not state.num_groups:
        return state.first_token_arc, state.end_arc
    group = group_of(groups, state.num_groups, token)
    return groups.starts[group], groups.starts[group + 1]
