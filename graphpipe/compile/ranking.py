"""Spellings in dictionary order, where homophones and prefixes stand side by side."""

from itertools import pairwise

import numpy as np

from graphpipe.types.arrays import Ints
from graphpipe.types.lexicon import Spellings


def dictionary_order(spellings: Spellings) -> Ints:
    """A spelling comes before those that it begins. Equal ones keep their order."""
    # NumPy sorts integers of up to 16 bits by radix, in linear time.
    labels = spellings.labels.astype(np.min_scalar_type(spellings.labels.max(initial=0)))
    lengths, order = np.diff(spellings.offsets), np.empty(0, np.int64)
    by_length = np.split(np.argsort(lengths, kind="stable"), np.bincount(lengths).cumsum())
    for length in range(lengths.max(initial=0), 0, -1):
        order = np.concatenate([by_length[length], order])
        order = order[np.argsort(labels[spellings.offsets[order] + (length - 1)], kind="stable")]
    return np.concatenate([by_length[0], order])  # the search spells an epsilon arc with no token


def ambiguity_marks(spellings: Spellings) -> Ints:
    """For each spelling 0, or a number from 1 if another equals it or begins with it. Equal ones differ."""
    text, places = spellings.labels.tobytes(), spellings.offsets * spellings.labels.itemsize
    keys = [text[begin:end] for begin, end in pairwise(places.tolist())]
    marks = np.zeros(len(keys), np.int32)
    for spelling, following in pairwise(dictionary_order(spellings).tolist()):
        if keys[following].startswith(keys[spelling]):
            marks[spelling] = max(marks[spelling], 1)
        if keys[following] == keys[spelling]:
            marks[following] = marks[spelling] + 1
    return marks
