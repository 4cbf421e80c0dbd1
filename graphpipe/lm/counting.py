"""Counts the n-grams of a corpus straight into trie order.

The places where each n-gram ends are kept side by side. Sorting those of one n-gram by the word that
follows gives its children, so every order costs one pass of small, independent sorts.
"""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from graphpipe.kernels.sort import sort_rows
from graphpipe.parallel import ordered_map, row_spans
from graphpipe.progress import with_progress
from graphpipe.types.arrays import GrowingArray, Ints, offsets_of, row_of_items
from graphpipe.types.ngrams import NgramModel

from .corpus import END, Corpus
from .reshape import trie_of_levels

# A sort key holds a place in its low bits, and (history, word) in the 32 above them.
PLACE_BITS = 31
PLACE_MASK = (1 << PLACE_BITS) - 1
MAX_PAIRS = 1 << 32


@dataclass(frozen=True)
class NgramCounts:
    shape: NgramModel  # the n-grams, with every cost still 0
    counts: Ints  # by node


class _Level(NamedTuple):
    """The n-grams of one order, or a stretch of them."""

    fanouts: Ints  # how many of them each history has
    word: Ints
    counts: Ints
    places: Ints  # where they end in the corpus, n-gram by n-gram; none for those that end a sentence


def count_ngrams(corpus: Corpus, order: int) -> NgramCounts:
    """The result has a lower order if no sentence is long enough."""
    fanouts, words = [], []
    counts: list[Ints] = [np.zeros(1, np.int32)]
    level = _unigrams(corpus)
    for size in with_progress(range(1, order + 1), "counting n-grams", "order"):
        fanouts.append(level.fanouts)
        words.append(level.word)
        counts.append(level.counts)
        if size == order or not len(level.places):
            break
        level = _next_level(corpus, level)
    return NgramCounts(trie_of_levels(corpus.words, fanouts, words), np.concatenate(counts))


def _unigrams(corpus: Corpus) -> _Level:
    num_words = len(corpus.words)
    places = sort_rows(np.flatnonzero(corpus.ids != END).astype(np.int32), corpus.ids, num_words)
    counts = np.bincount(corpus.ids, minlength=num_words)
    return _Level(*(np.asarray(part, np.int32) for part in ([num_words], range(num_words), counts, places)))


def _next_level(corpus: Corpus, histories: _Level) -> _Level:
    runs = offsets_of(np.where(histories.word == END, 0, histories.counts))
    cuts = {end for _, end in row_spans(runs)} | {*range(0, len(runs), MAX_PAIRS // len(corpus.words))}
    parts = [GrowingArray(np.int32) for _ in _Level._fields]
    for stretch in ordered_map(partial(_children, corpus, histories.places, runs), pairwise(sorted(cuts))):
        for part, block in zip(parts, stretch, strict=True):
            part.append(block)
    return _Level(*(part.finish() for part in parts))


def _children(corpus: Corpus, places: Ints, runs: Ints, span: tuple[int, int]) -> _Level:
    begin, end = span
    following = places[runs[begin] : runs[end]].astype(np.int64) + 1
    pairs = row_of_items(runs[begin : end + 1]).astype(np.int64) * len(corpus.words) + corpus.ids[following]
    keys = np.sort(pairs << PLACE_BITS | following)
    pairs = keys >> PLACE_BITS
    firsts = np.flatnonzero(np.diff(pairs, prepend=-1))
    history, word = np.divmod(pairs[firsts], len(corpus.words))
    counts = np.diff(firsts, append=len(keys))
    going_on = keys[np.repeat(word != END, counts)] & PLACE_MASK
    return _Level(np.bincount(history, minlength=end - begin), word, counts, going_on)
