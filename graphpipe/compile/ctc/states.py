"""Writes the arcs of each state in a run."""

from typing import NamedTuple

from graphpipe.kernels.arcs import set_arc
from graphpipe.kernels.jit import kernel, subkernel, wide
from graphpipe.kernels.prefetch import AHEAD, prefetch
from graphpipe.kernels.search import lower_bound
from graphpipe.types.arrays import Records
from graphpipe.types.fst import EPSILON, NOT_FINAL, Fst

from .groups import Groups, group_of
from .last_tokens import token_span
from .runs import EMPTY, Expansion, Run, Span, copied_arcs, plan_run

NOWHERE = -1


class Recipe(NamedTuple):
    """The arcs of one state of TLG."""

    stands_for_lg: bool  # if so, it has the final cost and the epsilon arcs of its state of LG
    token: int  # its last token, whose arcs it leaves out; or EPSILON
    copied: Span  # of LG's token arcs
    jumps: Span  # the states that it has new epsilon arcs to
    skipped_jump: int  # but for this one
    on_blank: int  # where a blank leads, or NOWHERE
    on_repeat: int  # where the last token leads, or NOWHERE


@kernel
def write_states(begin: int, end: int, plan: Expansion, groups: Groups, block: Fst) -> None:
    size = 0
    for state in range(begin, end):
        run, blank_state = plan_run(plan, state, groups), plan.first_states[state]
        for place in range(1 + run.num_tokens + run.num_helpers):
            if place == 0:
                recipe = _blank_state(plan, run, blank_state)
            elif place <= run.num_tokens:
                recipe = _token_state(plan, run, groups, blank_state, place)
            else:
                recipe = _helper_state(plan, run, groups, blank_state, place)
            size = _write_arcs(plan, run, recipe, block.arcs, size)
            index = blank_state + place - plan.first_states[begin]
            block.finals[index] = plan.lg.finals[state] if recipe.stands_for_lg else NOT_FINAL
            block.offsets[index + 1] = size


@subkernel
def _blank_state(plan: Expansion, run: Run, blank_state: int) -> Recipe:
    helpers = blank_state + 1 + run.num_tokens
    copied, jumps, on_blank = (run.first_token_arc, run.end_arc), EMPTY, blank_state
    if plan.shape.blank_states:
        copied, jumps, on_blank = EMPTY, (helpers + (run.num_tokens > 0), helpers + run.num_helpers), NOWHERE
    elif run.num_groups:
        copied, jumps = EMPTY, (helpers, helpers + run.num_groups)
    return Recipe(True, EPSILON, copied, jumps, skipped_jump=NOWHERE, on_blank=on_blank, on_repeat=NOWHERE)


@subkernel
def _token_state(plan: Expansion, run: Run, groups: Groups, blank_state: int, place: int) -> Recipe:
    helpers, token = blank_state + 1 + run.num_tokens, wide(plan.last.tokens[run.first_token + place - 1])
    on_repeat = blank_state + place if plan.shape.repeats else NOWHERE
    has_copies, copied = copied_arcs(plan, run, groups, token)
    jumps, on_blank = EMPTY, blank_state
    if not has_copies:
        shared = helpers if plan.shape.blank_states else blank_state
        jumps, on_blank = (shared, shared + 1), NOWHERE
    elif run.num_groups:
        group, num_rests = group_of(groups, run.num_groups, token), run.num_helpers - run.num_groups
        rest = helpers + run.num_groups + lower_bound(groups.rests, 0, num_rests, group)
        jumps = rest, rest + 1
    return Recipe(
        has_copies, token, copied, jumps, skipped_jump=NOWHERE, on_blank=on_blank, on_repeat=on_repeat
    )


@subkernel
def _helper_state(plan: Expansion, run: Run, groups: Groups, blank_state: int, place: int) -> Recipe:
    helpers, helper = blank_state + 1 + run.num_tokens, place - 1 - run.num_tokens
    copied = jumps = EMPTY
    skipped_jump = on_blank = NOWHERE
    if plan.shape.blank_states and helper == 0 and run.num_tokens:  # the loop after a token
        jumps, on_blank = (blank_state, blank_state + 1), helpers
    elif plan.shape.blank_states:  # the loop before a token
        copied, on_blank = (run.first_token_arc, run.end_arc), helpers + helper
    elif helper < run.num_groups:
        copied = groups.starts[helper], groups.starts[helper + 1]
    else:
        jumps, skipped_jump = (
            (helpers, helpers + run.num_groups),
            helpers + groups.rests[helper - run.num_groups],
        )
    return Recipe(False, EPSILON, copied, jumps, skipped_jump, on_blank, on_repeat=NOWHERE)


@subkernel
def _write_arcs(plan: Expansion, run: Run, recipe: Recipe, arcs: Records, size: int) -> int:
    """Write them in the order of their input labels."""
    if recipe.stands_for_lg:
        carried = recipe.token if plan.last.carried[recipe.token] else EPSILON
        for index in range(run.first_arc, run.first_token_arc):
            arcs[size] = plan.lg.arcs[index]
            arcs[size].target = _state_after(plan, plan.lg.arcs[index].target, carried)
            size += 1
    for jump in range(recipe.jumps[0], recipe.jumps[1]):
        if jump != recipe.skipped_jump:
            set_arc(arcs, size, EPSILON, EPSILON, 0.0, jump)
            size += 1
    first = size
    blank_pending = recipe.on_blank != NOWHERE
    for index in range(recipe.copied[0], recipe.copied[1]):
        prefetch(plan.first_states, plan.lg.arcs[min(index + 2 * AHEAD, len(plan.labels) - 1)].target)
        label = plan.labels[index]
        if blank_pending and label > plan.blank:
            set_arc(arcs, size, plan.blank, EPSILON, 0.0, recipe.on_blank)
            size, blank_pending = size + 1, False
        if label != recipe.token:
            arcs[size] = plan.lg.arcs[index]
            arcs[size].target = _state_after(plan, plan.lg.arcs[index].target, label)
            size += 1
    if blank_pending:
        set_arc(arcs, size, plan.blank, EPSILON, 0.0, recipe.on_blank)
        size += 1
    if recipe.on_repeat == NOWHERE:
        return size
    place = size
    while place > first and arcs[place - 1].ilabel > recipe.token:
        arcs[place] = arcs[place - 1]
        place -= 1
    set_arc(arcs, place, recipe.token, EPSILON, 0.0, recipe.on_repeat)
    return size + 1


@subkernel
def _state_after(plan: Expansion, state: int, token: int) -> int:
    """The state of TLG for a state of LG and a last token, which is EPSILON after a blank."""
    blank_state = plan.first_states[state]
    if token == EPSILON or not plan.shape.token_states:
        return blank_state
    if plan.first_states[state + 1] == blank_state + 2:
        return blank_state + 1
    begin, end = token_span(plan.last, state)
    return blank_state + 1 + lower_bound(plan.last.tokens, begin, end, token) - begin
