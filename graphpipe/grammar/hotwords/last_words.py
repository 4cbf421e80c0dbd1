"""Finds the states of G that only one word leads to."""

import numpy as np

from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.types.arrays import Ints
from graphpipe.types.fst import EPSILON, Fst

_UNREACHED = 0
SEVERAL_WORDS = -1


def last_words(G: Fst, loop_states: Ints) -> Ints:
    """By state, the word that every path reads last, or SEVERAL_WORDS. `loop_states` read any word."""
    last_word = np.full(G.num_states, _UNREACHED, np.int32)
    last_word[loop_states] = last_word[0] = SEVERAL_WORDS
    _spread(G, last_word, np.empty(2 * G.num_states + 1, np.int32))
    return last_word


@kernel
def _spread(G: Fst, last_word: Ints, waiting: Ints) -> None:
    for index in range(len(G.arcs)):
        if G.arcs[index].ilabel != EPSILON:
            _meet(last_word, G.arcs[index].target, G.arcs[index].ilabel)
    # A state changes at most twice, so `waiting` needs room for twice the states.
    for first in range(len(last_word) - 1, -1, -1):
        waiting[0], size = first, 1
        while size:
            size -= 1
            state = waiting[size]
            index = G.offsets[state]
            while index < G.offsets[state + 1] and G.arcs[index].ilabel == EPSILON:
                if _meet(last_word, G.arcs[index].target, last_word[state]):
                    waiting[size] = G.arcs[index].target
                    size += 1
                index += 1


@subkernel
def _meet(last_word: Ints, state: int, word: int) -> bool:
    before = last_word[state]
    if word == _UNREACHED or before == word:
        return False
    last_word[state] = word if before == _UNREACHED else SEVERAL_WORDS
    return bool(before != SEVERAL_WORDS)
