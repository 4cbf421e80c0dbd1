"""Optional silence between words, as the last refiner of G."""

import math

import numpy as np

from graphpipe.errors import ConfigError
from graphpipe.fst.renumber import with_start_first
from graphpipe.types.arrays import Flags, Ints
from graphpipe.types.fst import EPSILON, NOT_FINAL, Fst, make_arcs
from graphpipe.types.lexicon import Spellings
from graphpipe.types.tokens import Tokens

# G reads this word and never outputs it, so every optimizer and every target takes it as it is.
SILENCE_WORD = "<silence>"
NO_SILENCE = "none"
_USUAL_NAMES = ("SIL", "sil", "<SIL>", "<sil>")


def usual_silence(tokens: Tokens) -> str:
    """A Kaldi model is trained with optional silence, so its graph has it unless the user says otherwise."""
    for name in _USUAL_NAMES:
        if name in tokens.labels:
            return name
    raise ConfigError(
        "No phone has a usual name of silence, such as SIL.",
        f"Name the optional silence with lang.silence=PHONE, or set lang.silence={NO_SILENCE}.",
    )


def silence_spellings(label: int, separator: int | None) -> Spellings:
    """A model with a separator may write one after silence, as after any word, or leave it out."""
    spellings = [[label], [label, separator]] if separator and separator != label else [[label]]
    return Spellings.of([0] * len(spellings), spellings)


def with_silence(
    grammar: Fst, silence: int, probability: float, is_inside_word: Flags
) -> tuple[Fst, Ints, Flags]:
    """As in Kaldi's L, the word `silence` may stand once at the start and once after each word.

    The arc that ends a word leads to a new state, a pause, from which silence or nothing leads to the old
    target. An unknown word ends with the arc, perhaps an epsilon, that leaves the states `is_inside_word`.

    Also returns, for each state, the old state that it is or leads to, and whether it is a pause.
    """
    ends_word = (grammar.arcs["ilabel"] != EPSILON) | np.repeat(is_inside_word, np.diff(grammar.offsets))
    ends_word &= ~is_inside_word[grammar.arcs["target"]]
    has_pause = np.bincount(grammar.arcs["target"][ends_word], minlength=grammar.num_states) > 0
    has_pause[0] = True
    paused = np.flatnonzero(has_pause)
    pause_of = grammar.num_states - 1 + np.cumsum(has_pause, dtype=np.int32)
    costs = [-math.log(1 - probability), -math.log(probability)]
    arcs = np.concatenate([grammar.arcs, make_arcs([EPSILON, silence], EPSILON, costs, paused[:, None])])
    targets = arcs["target"][: grammar.num_arcs]
    targets[ends_word] = pause_of[targets[ends_word]]
    offsets = np.concatenate([grammar.offsets[:-1], grammar.num_arcs + 2 * np.arange(len(paused) + 1)])
    finals = np.pad(grammar.finals, (0, len(paused)), constant_values=NOT_FINAL)
    # The pause before the old start changes places with it. Both stand for the old start.
    origins = np.concatenate([np.arange(grammar.num_states), paused])
    is_pause = np.arange(len(origins)) > grammar.num_states
    is_pause[0] = True
    return with_start_first(Fst(offsets, arcs, finals), grammar.num_states), origins, is_pause
