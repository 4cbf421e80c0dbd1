"""Plans and counts the states of TLG.

Each state of LG becomes a run of states: its blank state, one state for each of its last tokens, and then
any helpers: groups and their rests, or Eesen's two blank loops.
"""

from typing import NamedTuple

from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.kernels.search import find_sorted
from graphpipe.types.arrays import Ints
from graphpipe.types.fst import EPSILON, Fst

from .groups import Groups, cut_groups, group_of, group_width
from .last_tokens import LastTokens, token_span
from .shapes import Shape

Span = tuple[int, int]
EMPTY = (0, 0)


class Expansion(NamedTuple):
    lg: Fst
    labels: Ints  # the input labels of LG's arcs
    last: LastTokens
    shape: Shape
    blank: int
    # An epsilon costs the decoder time, so one is added only where it saves this many arcs.
    min_shared_arcs: int
    min_saving_by_groups: int
    first_states: Ints  # by state of LG: the number of its blank state


class Run(NamedTuple):
    """What one state of LG has, and becomes."""

    first_arc: int
    first_token_arc: int
    end_arc: int
    first_token: int  # in `last.tokens`
    num_tokens: int
    num_groups: int
    num_helpers: int


@kernel
def count_states(begin: int, end: int, plan: Expansion, groups: Groups) -> int:
    """Put the length of each state's run in `first_states[state + 1]`, and return a bound on their arcs."""
    max_arcs = 0
    for state in range(begin, end):
        run = plan_run(plan, state, groups)
        plan.first_states[state + 1] = 1 + run.num_tokens + run.num_helpers
        # LG's arcs stand once in the blank state or its helpers. Each of these may add a blank loop, an
        # epsilon to each group, and one other epsilon.
        max_arcs += run.end_arc - run.first_arc + 2 + run.num_helpers * (run.num_groups + 2)
        for index in range(run.first_token, run.first_token + run.num_tokens):
            # A blank, a repeat and a jump, beside LG's epsilons and the copies.
            _, (first_copy, end_copy) = copied_arcs(plan, run, groups, plan.last.tokens[index])
            max_arcs += 3 + run.first_token_arc - run.first_arc + end_copy - first_copy
    return max_arcs


@subkernel
def plan_run(plan: Expansion, state: int, groups: Groups) -> Run:
    first_arc, end_arc = plan.lg.offsets[state], plan.lg.offsets[state + 1]
    first_token_arc = first_arc
    while first_token_arc < end_arc and plan.labels[first_token_arc] == EPSILON:
        first_token_arc += 1
    first_token, end_token = token_span(plan.last, state)
    num_arcs, num_tokens = end_arc - first_token_arc, end_token - first_token
    run = Run(first_arc, first_token_arc, end_arc, first_token, num_tokens, 0, 0)
    num_groups = num_helpers = 0
    if plan.shape.blank_states:
        num_helpers = (num_tokens > 0) + (num_arcs > 0)
    elif plan.shape.exact and num_arcs * num_tokens >= plan.min_saving_by_groups:
        num_groups, num_helpers = _plan_groups(plan, run, groups)
    return Run(first_arc, first_token_arc, end_arc, first_token, num_tokens, num_groups, num_helpers)


@subkernel
def _plan_groups(plan: Expansion, run: Run, groups: Groups) -> tuple[int, int]:
    """Fill `groups`. Returns their number, without and with the rests; 0 where grouping does not pay."""
    num_copiers = num_rests = 0
    for index in range(run.first_token, run.first_token + run.num_tokens):
        num_copiers += not _shares_blank_state(plan, run, plan.last.tokens[index])
    width, saving = group_width(run.end_arc - run.first_token_arc, num_copiers)
    num_groups = cut_groups(plan.labels, run.first_token_arc, run.end_arc, width, groups)
    if saving < plan.min_saving_by_groups or num_groups < 2:
        return 0, 0
    for index in range(run.first_token, run.first_token + run.num_tokens):
        group = group_of(groups, num_groups, plan.last.tokens[index])
        is_new = num_rests == 0 or groups.rests[num_rests - 1] != group
        if is_new and not _shares_blank_state(plan, run, plan.last.tokens[index]):
            groups.rests[num_rests] = group
            num_rests += 1
    return num_groups, num_groups + num_rests


@subkernel
def _shares_blank_state(plan: Expansion, run: Run, token: int) -> bool:
    """Whether the token's state takes an epsilon to the blank state instead of copying its arcs.

    Exact CTC allows that only where the token cannot come next.
    """
    if not plan.shape.exact:
        return True
    if run.end_arc - run.first_arc < plan.min_shared_arcs:
        return False
    if run.first_arc < run.first_token_arc and plan.last.carried[token]:
        return False
    return find_sorted(plan.labels, run.first_token_arc, run.end_arc, token) < 0


@subkernel
def copied_arcs(plan: Expansion, run: Run, groups: Groups, token: int) -> tuple[bool, Span]:
    """Whether a last token's state has arcs of its own, and which token arcs of LG it copies."""
    if _shares_blank_state(plan, run, token):
        return False, EMPTY
    if run.num_groups:
        group = group_of(groups, run.num_groups, token)
        return True, (groups.starts[group], groups.starts[group + 1])
    return True, (run.first_token_arc, run.end_arc)
