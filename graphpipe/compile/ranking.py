"""Spellings in dictionary order, where homophones and prefixes stand side by side."""

from itertools import pairwise

import numpy as np

from graphpipe.types.arrays import Ints
from graphpipe.types.lexicon import Spellings


def dictionary_order(spellings: Spellings) -> Ints:
    """A spelling comes before those that it begins. Equal ones keep their order."""
    keys = _sort_keys(spellings)
    return np.array(sorted(range(len(keys)), key=keys.__getitem__), np.int64)


def ambiguity_marks(spellings: Spellings) -> Ints:
    """For each spelling 0, or a number from 1 if another equals it or begins with it. Equal ones differ."""
    keys, order = _sort_keys(spellings), dictionary_order(spellings).tolist()
    marks = np.zeros(len(keys), np.int32)
    for spelling, following in pairwise(order):
        if keys[following].startswith(keys[spelling]):
            marks[spelling] = max(marks[spelling], 1)
        if keys[following] == keys[spelling]:
            marks[following] = marks[spelling] + 1
    return marks


def _sort_keys(spellings: Spellings) -> list[bytes]:
    """Big-endian bytes compare as the labels do."""
    text = spellings.labels.astype(">u4").tobytes()
    return [text[begin:end] for begin, end in pairwise((4 * spellings.offsets).tolist())]
