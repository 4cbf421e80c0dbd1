"""CLG, whose input labels are HMMs.

A state is a state of LG with a context: the class of the last phone whose HMM was read, and the phone after
it if that is still pending. A phone is pending where its HMM depends on the next phone, and is then read one
arc late. So with a monophone or a left-biphone tree none ever is, nor is silence as a rule.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from graphpipe.kernels.arcs import set_arc
from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.kernels.pair_table import PairTable, home_slot, number_pair
from graphpipe.kernels.prefetch import AHEAD, prefetch
from graphpipe.parallel import BLOCK_SIZE
from graphpipe.progress import with_progress
from graphpipe.types.arrays import Ints, check_id_range
from graphpipe.types.fst import EPSILON, NOT_FINAL, Fst, join_blocks
from graphpipe.types.hmm import NO_PHONE, Contexts

_PHONE_BITS = 15
_PHONE_MASK = (1 << _PHONE_BITS) - 1
# The context of the one state that follows the last HMM of an utterance, where that was pending.
_END = -1
# More than CLG usually has for each state and arc of LG. Unused room costs nothing.
_GROWTH = 4


class _Block(NamedTuple):
    """States of CLG whose arcs still lead to a state of LG, in the context that `contexts` has for each."""

    fst: Fst
    contexts: Ints


def add_context(lg: Fst, contexts: Contexts) -> Fst:
    """LG's input labels are phones plus one. Only states that can be reached are made, breadth first."""
    room = max(BLOCK_SIZE, int(np.diff(lg.offsets).max()) + 1)
    block = _Block(Fst.with_room(BLOCK_SIZE, room), np.empty(room, np.int32))

    def blocks() -> Iterator[Fst]:
        states, done = PairTable.empty(lg.num_states), 0
        _number_start(states, contexts)
        while done < states.size[0]:
            count = _write_states(lg, contexts, states.filled()[done : done + BLOCK_SIZE], block)
            written = block.fst.filled(count)
            check_id_range(int(states.size[0]) + written.num_arcs, "states of CLG")
            states = states.with_room(written.num_arcs)
            _number_targets(_Block(written, block.contexts), states)
            done += count
            yield written

    made = with_progress(blocks(), "adding phone contexts")
    return join_blocks(made, _GROWTH * lg.num_states, _GROWTH * lg.num_arcs)


@subkernel
def _context(contexts: Contexts, last_read: int, pending: int) -> int:
    return contexts.left_class[last_read] << _PHONE_BITS | pending


@kernel
def _number_start(states: PairTable, contexts: Contexts) -> None:
    number_pair(states, 0, _context(contexts, NO_PHONE, NO_PHONE))


@kernel
def _write_states(lg: Fst, contexts: Contexts, states: Ints, block: _Block) -> int:
    """Write states until the block is full, and return their number."""
    size = 0
    for index in range(len(states)):
        if index + 2 * AHEAD < len(states):
            prefetch(lg.offsets, states[index + 2 * AHEAD, 0])
            prefetch(lg.finals, states[index + AHEAD, 0])
            prefetch(lg.arcs, lg.offsets[states[index + AHEAD, 0]])
        state, context = states[index, 0], states[index, 1]
        if size + lg.offsets[state + 1] - lg.offsets[state] >= len(block.contexts):
            return index
        left, pending, final = context >> _PHONE_BITS, context & _PHONE_MASK, NOT_FINAL
        if context == _END:
            final = np.float32(0)
        elif pending == NO_PHONE:
            size, final = _read_next_phones(lg, contexts, state, left, block, size), lg.finals[state]
        elif contexts.waits[left, pending]:
            size = _read_pending_phone(lg, contexts, state, context, block, size)
        else:
            set_arc(block.fst.arcs, size, contexts.hmm[left, pending, 0], EPSILON, 0.0, state)
            block.contexts[size] = _context(contexts, pending, NO_PHONE)
            size += 1
        block.fst.finals[index], block.fst.offsets[index + 1] = final, size
    return len(states)


@subkernel
def _read_next_phones(lg: Fst, contexts: Contexts, state: int, left: int, block: _Block, size: int) -> int:
    for index in range(lg.offsets[state], lg.offsets[state + 1]):
        arc = lg.arcs[index]
        phone = NO_PHONE if arc.ilabel == EPSILON else arc.ilabel - 1
        if phone == NO_PHONE or contexts.waits[left, phone]:
            hmm, block.contexts[size] = EPSILON, left << _PHONE_BITS | phone
        else:
            hmm, block.contexts[size] = contexts.hmm[left, phone, 0], _context(contexts, phone, NO_PHONE)
        set_arc(block.fst.arcs, size, hmm, arc.olabel, arc.cost, arc.target)
        size += 1
    return size


@subkernel
def _read_pending_phone(
    lg: Fst, contexts: Contexts, state: int, context: int, block: _Block, size: int
) -> int:
    left, pending = context >> _PHONE_BITS, context & _PHONE_MASK
    for index in range(lg.offsets[state], lg.offsets[state + 1]):
        arc = lg.arcs[index]
        if arc.ilabel == EPSILON:
            hmm, block.contexts[size] = EPSILON, context
        else:
            hmm = contexts.hmm[left, pending, contexts.right_class[arc.ilabel - 1]]
            block.contexts[size] = _context(contexts, pending, arc.ilabel - 1)
        set_arc(block.fst.arcs, size, hmm, arc.olabel, arc.cost, arc.target)
        size += 1
    if lg.finals[state] == NOT_FINAL:
        return size
    hmm, block.contexts[size] = contexts.hmm[left, pending, contexts.right_class[NO_PHONE]], _END
    set_arc(block.fst.arcs, size, hmm, EPSILON, lg.finals[state], 0)
    return size + 1


@kernel
def _number_targets(block: _Block, states: PairTable) -> None:
    arcs = block.fst.arcs
    for index in range(len(arcs)):
        far, near = index + 2 * AHEAD, index + AHEAD
        if far < len(arcs):
            prefetch(states.slots, home_slot(states, arcs[far].target, block.contexts[far]))
            prefetch(
                states.pairs, states.slots[home_slot(states, arcs[near].target, block.contexts[near])] - 1
            )
        arcs[index].target = number_pair(states, arcs[index].target, block.contexts[index])
