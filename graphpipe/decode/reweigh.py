"""Gives a finished graph other values of the tuned keys, without building it again."""

from typing import NamedTuple

import numpy as np

from graphpipe.lang.pieces import CONTINUES, OPENS
from graphpipe.types.arrays import Ints
from graphpipe.types.lexicon import Lexicon

from .lattice import Weights

_NO_WORD, _WORD, _UNKNOWN_WORD = range(3)


class Point(NamedTuple):
    scale: float
    word_bonus: float
    unknown_cost: float


def word_kinds(lexicon: Lexicon) -> Ints:
    """Which labels begin a word. Slot marks and the later pieces of an unknown word do not."""
    names = lexicon.words.names
    kinds = np.where(lexicon.spellings.covers(len(names)), _WORD, _NO_WORD).astype(np.uint8)
    kinds[[name.startswith(OPENS) for name in names]] = _UNKNOWN_WORD
    kinds[[name.startswith(CONTINUES) for name in names]] = _NO_WORD
    return kinds


def weights_at(wanted: Point, built: Point, kinds: Ints) -> Weights:
    """A path's cost is linear in the three values, wherever on the path the graph has put it."""
    scale = wanted.scale / built.scale
    word = scale * built.word_bonus - wanted.word_bonus
    unknown = wanted.unknown_cost - scale * built.unknown_cost
    return Weights(scale, np.array([0, word, word + unknown]), kinds)
