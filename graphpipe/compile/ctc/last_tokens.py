"""Which tokens can have been read just before each state of LG."""

from typing import NamedTuple

import numpy as np

from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.kernels.pair_table import PairTable, number_pair
from graphpipe.kernels.prefetch import AHEAD, prefetch
from graphpipe.types.arrays import Flags, Ints
from graphpipe.types.fst import EPSILON, Fst

from .shapes import Shape

_SEVERAL = -1


class LastTokens(NamedTuple):
    """Most states have one last token or none, which is `tokens[state]`.

    Otherwise that holds `-n`, `tokens[n]` their number, and the tokens follow there in order.
    """

    tokens: Ints
    # By label: it can come right after an epsilon, so exact CTC must carry it across epsilons.
    carried: Flags


def find_last_tokens(lg: Fst, shape: Shape, num_labels: int) -> LastTokens:
    last = LastTokens(np.zeros(lg.num_states, np.int32), np.zeros(num_labels, np.bool_))
    if not shape.token_states:
        return last
    reach = _mark_carried(lg, np.zeros(lg.num_states, np.bool_), last.carried) if shape.exact else 0
    # One arc can add two pairs for its own target, and for each state that epsilons lead to.
    room, stack = 2 * (reach + 1), np.empty(reach + 1, np.int32)
    several, done = PairTable.empty(0), 0
    while done < lg.num_arcs:
        several = several.with_room(2 * room)
        done = _collect(lg, done, last, several, room, stack)
    return last._replace(tokens=_with_lists(last.tokens, several.filled()))


def _with_lists(tokens: Ints, pairs: Ints) -> Ints:
    keys = np.sort(pairs[:, 0].astype(np.int64) << 32 | pairs[:, 1])
    states, starts, counts = np.unique(keys >> 32, return_index=True, return_counts=True)
    tokens[states] = -(len(tokens) + starts + np.arange(len(states)))
    return np.concatenate([tokens, np.insert(keys.astype(np.int32), starts, counts)])


@subkernel
def token_span(last: LastTokens, state: int) -> tuple[int, int]:
    """Where the state's last tokens stand in `last.tokens`."""
    entry = last.tokens[state]
    if entry < 0:
        return 1 - entry, 1 - entry + last.tokens[-entry]
    return state, state + (entry > 0)


@kernel
def _mark_carried(lg: Fst, seen: Flags, carried: Flags) -> int:
    """Returns the number of states that epsilons lead to."""
    count = 0
    for index in range(len(lg.arcs)):
        target = lg.arcs[index].target
        if lg.arcs[index].ilabel == EPSILON and not seen[target]:
            seen[target] = True
            count += 1
            for following in range(lg.offsets[target], lg.offsets[target + 1]):
                carried[lg.arcs[following].ilabel] = True
    return count


@kernel
def _collect(lg: Fst, first_arc: int, last: LastTokens, several: PairTable, room: int, stack: Ints) -> int:
    """Goes through the arcs until `several` has less than `room` left, and returns where it stopped."""
    for index in range(first_arc, len(lg.arcs)):
        if len(several.pairs) - several.size[0] < room:
            return index
        ahead = lg.arcs[min(index + AHEAD, len(lg.arcs) - 1)]
        prefetch(last.tokens, ahead.target)
        token, state = lg.arcs[index].ilabel, lg.arcs[index].target
        if token == EPSILON or not _add(last, several, state, token) or not last.carried[token]:
            continue
        stack[0], depth = state, 1
        while depth:
            depth -= 1
            arc, end = lg.offsets[stack[depth]], lg.offsets[stack[depth] + 1]
            while arc < end and lg.arcs[arc].ilabel == EPSILON:
                if _add(last, several, lg.arcs[arc].target, token):
                    stack[depth] = lg.arcs[arc].target
                    depth += 1
                arc += 1
    return len(lg.arcs)


@subkernel
def _add(last: LastTokens, several: PairTable, state: int, token: int) -> bool:
    """Whether the token is new to the state."""
    only = last.tokens[state]
    if only == token:
        return False
    if only == EPSILON:
        last.tokens[state] = token
        return True
    if only != _SEVERAL:
        last.tokens[state] = _SEVERAL
        number_pair(several, state, only)
    known = several.size[0]
    return number_pair(several, state, token) == known
