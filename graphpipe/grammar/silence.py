"""Optional silence between words, as the last refiner of G."""

import math

import numpy as np

from graphpipe.fst.renumber import with_start_first
from graphpipe.types.fst import EPSILON, NOT_FINAL, Fst, make_arcs

# G reads this word and never outputs it, so every optimizer and every target takes it as it is.
SILENCE_WORD = "<silence>"


def with_silence(grammar: Fst, silence: int, probability: float) -> Fst:
    """As in Kaldi's L, the word `silence` may stand once at the start and once after each word.

    A word's arc leads to a new state, a pause, from which silence or nothing leads to the old target.
    """
    is_word = grammar.arcs["ilabel"] != EPSILON
    has_pause = np.bincount(grammar.arcs["target"][is_word], minlength=grammar.num_states) > 0
    has_pause[0] = True
    paused, pause_of = (
        np.flatnonzero(has_pause),
        grammar.num_states - 1 + np.cumsum(has_pause, dtype=np.int32),
    )
    costs = [-math.log(1 - probability), -math.log(probability)]
    arcs = np.concatenate([grammar.arcs, make_arcs([EPSILON, silence], EPSILON, costs, paused[:, None])])
    targets = arcs["target"][: grammar.num_arcs]
    targets[is_word] = pause_of[targets[is_word]]
    offsets = np.concatenate([grammar.offsets[:-1], grammar.num_arcs + 2 * np.arange(len(paused) + 1)])
    finals = np.pad(grammar.finals, (0, len(paused)), constant_values=NOT_FINAL)
    return with_start_first(Fst(offsets, arcs, finals), grammar.num_states)
