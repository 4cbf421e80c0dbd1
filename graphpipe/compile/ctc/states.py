"""Writes the states of TLG in the order of layout.py, and each one's arcs in the order of their labels."""

from typing import NamedTuple

from graphpipe.kernels.arcs import set_arc
from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.kernels.prefetch import AHEAD, prefetch
from graphpipe.kernels.search import lower_bound
from graphpipe.types.fst import EPSILON, NOT_FINAL, Fst

from .groups import Groups, group_of
from .last_tokens import token_span
from .layout import Expansion, LgState, copied_arcs, lay_out, shares_blank_state

_NO_BLANK_ARC = -1


class _NewState(NamedTuple):
    """The state of TLG that is being written. Its arcs so far end at `block.offsets[row + 1]`."""

    number: int
    block: Fst
    row: int


@kernel
def write_states(begin: int, end: int, plan: Expansion, groups: Groups, block: Fst) -> None:
    for lg_number in range(begin, end):
        state, blank_state = lay_out(plan, lg_number, groups), plan.blank_states[lg_number]
        for number in range(blank_state, plan.blank_states[lg_number + 1]):
            new = _NewState(number, block, number - plan.blank_states[begin])
            block.offsets[new.row + 1], block.finals[new.row] = block.offsets[new.row], NOT_FINAL
            if number == blank_state:
                _write_blank_state(plan, state, new)
            elif number <= blank_state + state.num_tokens:
                _write_token_state(plan, state, groups, new)
            else:
                _write_helper_state(plan, state, groups, new)


@subkernel
def _write_blank_state(plan: Expansion, state: LgState, new: _NewState) -> None:
    first_helper = new.number + 1 + state.num_tokens
    _copy_final_and_epsilons(plan, state, EPSILON, new)
    if plan.shape.blank_loops:
        if state.first_token_arc < state.end_arc:
            _add_arc(new, EPSILON, first_helper + state.num_helpers - 1)  # to the loop before a token
    elif state.num_groups:
        for group in range(state.num_groups):
            _add_arc(new, EPSILON, first_helper + group)
        _add_arc(new, plan.blank, new.number)
    else:
        _copy_token_arcs(plan, state.first_token_arc, state.end_arc, EPSILON, new.number, new)


@subkernel
def _write_token_state(plan: Expansion, state: LgState, groups: Groups, new: _NewState) -> None:
    blank_state = plan.blank_states[state.number]
    first_helper = blank_state + 1 + state.num_tokens
    token = plan.last.tokens[state.first_token + new.number - blank_state - 1]
    if shares_blank_state(plan, state, token):
        _add_arc(new, EPSILON, first_helper if plan.shape.blank_loops else blank_state)
    else:
        _copy_final_and_epsilons(plan, state, token if plan.last.carried[token] else EPSILON, new)
        if state.num_groups:
            group = group_of(groups, state.num_groups, token)
            complement = lower_bound(groups.left_out, 0, state.num_helpers - state.num_groups, group)
            _add_arc(new, EPSILON, first_helper + state.num_groups + complement)
        begin, end = copied_arcs(state, groups, token)
        _copy_token_arcs(plan, begin, end, token, blank_state, new)
    if plan.shape.repeats:
        _insert_self_loop(new, token)


@subkernel
def _write_helper_state(plan: Expansion, state: LgState, groups: Groups, new: _NewState) -> None:
    blank_state = plan.blank_states[state.number]
    first_helper = blank_state + 1 + state.num_tokens
    helper = new.number - first_helper
    if plan.shape.blank_loops and helper == 0 and state.num_tokens:  # the loop after a token
        _add_arc(new, EPSILON, blank_state)
        _add_arc(new, plan.blank, new.number)
    elif plan.shape.blank_loops:  # the loop before a token
        _copy_token_arcs(plan, state.first_token_arc, state.end_arc, EPSILON, new.number, new)
    elif helper < state.num_groups:
        _copy_token_arcs(plan, groups.starts[helper], groups.starts[helper + 1], EPSILON, _NO_BLANK_ARC, new)
    else:  # a complement
        for group in range(state.num_groups):
            if group != groups.left_out[helper - state.num_groups]:
                _add_arc(new, EPSILON, first_helper + group)


@subkernel
def _copy_final_and_epsilons(plan: Expansion, state: LgState, last_token: int, new: _NewState) -> None:
    new.block.finals[new.row] = plan.lg.finals[state.number]
    for index in range(state.first_arc, state.first_token_arc):
        _copy_arc(plan, index, last_token, new)


@subkernel
def _copy_token_arcs(
    plan: Expansion, begin: int, end: int, last_token: int, on_blank: int, new: _NewState
) -> None:
    """Without those of the last token, which needs a blank first, and with an arc for the blank."""
    for index in range(begin, end):
        prefetch(plan.blank_states, plan.lg.arcs[min(index + 2 * AHEAD, len(plan.labels) - 1)].target)
        if on_blank != _NO_BLANK_ARC and plan.labels[index] > plan.blank:
            _add_arc(new, plan.blank, on_blank)
            on_blank = _NO_BLANK_ARC
        if plan.labels[index] != last_token:
            _copy_arc(plan, index, plan.labels[index], new)
    if on_blank != _NO_BLANK_ARC:
        _add_arc(new, plan.blank, on_blank)


@subkernel
def _copy_arc(plan: Expansion, index: int, last_token: int, new: _NewState) -> None:
    arc, place = plan.lg.arcs[index], _next_place(new)
    new.block.arcs[place] = arc
    new.block.arcs[place].target = _state_after(plan, arc.target, last_token)


@subkernel
def _add_arc(new: _NewState, label: int, target: int) -> None:
    set_arc(new.block.arcs, _next_place(new), label, EPSILON, 0.0, target)


@subkernel
def _insert_self_loop(new: _NewState, token: int) -> None:
    arcs, place = new.block.arcs, _next_place(new)
    while place > new.block.offsets[new.row] and arcs[place - 1].ilabel > token:
        arcs[place] = arcs[place - 1]
        place -= 1
    set_arc(arcs, place, token, EPSILON, 0.0, new.number)


@subkernel
def _next_place(new: _NewState) -> int:
    place = new.block.offsets[new.row + 1]
    new.block.offsets[new.row + 1] = place + 1
    return place


@subkernel
def _state_after(plan: Expansion, lg_number: int, last_token: int) -> int:
    """The state of TLG for a state of LG and a last token, which is EPSILON after a blank."""
    blank_state = plan.blank_states[lg_number]
    if last_token == EPSILON or not plan.shape.token_states:
        return blank_state
    if plan.blank_states[lg_number + 1] == blank_state + 2:
        return blank_state + 1
    begin, end = token_span(plan.last, lg_number)
    return blank_state + 1 + lower_bound(plan.last.tokens, begin, end, last_token) - begin
