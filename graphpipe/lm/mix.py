"""Static interpolation: one back-off model with the n-grams of several, and their weighted probabilities."""

import math
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from graphpipe.kernels.jit import kernel
from graphpipe.kernels.trie import history_spans, suffix_links
from graphpipe.parallel import for_each_span
from graphpipe.types.arrays import Floats, Ints, check_id_range, offsets_of
from graphpipe.types.ngrams import ROOT, NgramModel, NgramTrie
from graphpipe.types.symbols import MISSING, Symbols

from .backoff import normalized
from .corpus import Corpus
from .reshape import trie_of_levels
from .scoring import Scorer, next_history, score_corpus, word_cost

MAX_FIT_ROUNDS = 1000
FIT_TOLERANCE = 1e-7
# An LM that the development text has no use for still keeps its words within reach.
LEAST_FITTED_WEIGHT = 1e-3


class _Part(NamedTuple):
    """One model, as the mixture sees it."""

    scorer: Scorer
    weight: float
    words: Ints  # by word of the mixture: its id here, or MISSING
    histories: Ints  # by history of the mixture: the longest one here that it ends in


def mix(models: Sequence[NgramModel], weights: Sequence[float]) -> NgramModel:
    """A model gives no probability to a word that it lacks, and forgets the history up to such a word."""
    union = _union(models)
    total = np.zeros(len(union.trie.word))
    for model, weight in zip(models, weights, strict=True):
        histories = np.full(len(union.trie.backoff), ROOT, np.int32)
        part = _Part(Scorer.of(model), float(weight), model.words.lookup(union.words.names), histories)
        for order in range(union.order):
            for_each_span(_add_probabilities, history_spans(union, order), union.trie, part, total)
    with np.errstate(divide="ignore"):
        union.trie.cost[1:] = -np.log(total[1:])
    return normalized(union, suffix_links(union))


def share_out(given: Sequence[float | None]) -> Floats:
    """The given weights, and equal shares of the rest for those that are None."""
    rest = 1 - sum(weight or 0 for weight in given)
    return np.array([rest / given.count(None) if weight is None else weight for weight in given])


def fit_weights(models: Sequence[NgramModel], given: Sequence[float | None], text: Corpus) -> Floats:
    """Choose the weights that are None so that the text is likeliest, by expectation maximisation."""
    scores = [score_corpus(model, text) for model in models]
    probabilities = np.stack([np.exp(-score.costs) * score.known for score in scores], axis=1)
    probabilities = probabilities[probabilities.any(axis=1)]
    weights, free = share_out(given), np.array([weight is None for weight in given])
    rest = weights[free].sum()
    for _ in range(MAX_FIT_ROUNDS):
        # Sums and not matrix products, whose rounding depends on the number of threads.
        joint = probabilities * weights
        credit = (joint[:, free] / joint.sum(axis=1, keepdims=True)).sum(axis=0)
        credit = np.maximum(credit, LEAST_FITTED_WEIGHT * max(credit.sum(), 1))
        before, weights[free] = weights[free], rest * credit / credit.sum()
        if np.abs(weights[free] - before).max() < FIT_TOLERANCE:
            break
    return weights


def _union(models: Sequence[NgramModel]) -> NgramModel:
    """Every n-gram of any of the models, with every cost still 0."""
    words = Symbols(()).extended(chain.from_iterable(model.words.names for model in models))
    word_ids = [words.lookup(model.words.names) for model in models]
    fanouts, levels = [np.array([len(words)])], [np.arange(len(words), dtype=np.int32)]
    # For each model, where its n-grams of the last order stand among all of that order.
    places = list(word_ids)
    for order in range(2, max(model.order for model in models) + 1):
        keys = [_keys(*each, order, len(words)) for each in zip(models, word_ids, places, strict=True)]
        check_id_range(sum(map(len, levels + keys)), "n-grams")
        # A stable sort merges runs, and the first model's keys are one run already.
        joined = np.concatenate(keys)
        by_key = np.argsort(joined, kind="stable")
        is_new = np.diff(joined[by_key], prepend=-1) != 0
        history, word = np.divmod(joined[by_key[is_new]], len(words))
        fanouts.append(np.bincount(history, minlength=len(levels[-1])))
        levels.append(word.astype(np.int32))
        joined[by_key] = np.cumsum(is_new) - 1
        places = np.split(joined, offsets_of(np.array([*map(len, keys)]))[1:-1])
    return trie_of_levels(words, fanouts, levels)


def _keys(model: NgramModel, word_ids: Ints, history_places: Ints, order: int, num_words: int) -> Ints:
    """The model's n-grams of one order, as numbers that sort them as the union does."""
    if order > model.order:
        return np.empty(0, np.int64)
    begin, end = model.nodes(order - 1)
    histories = np.repeat(history_places.astype(np.int64), np.diff(model.trie.first_child[begin : end + 1]))
    return histories * num_words + word_ids[model.trie.word[slice(*model.nodes(order))]]


@kernel
def _add_probabilities(begin: int, end: int, union: NgramTrie, part: _Part, total: Floats) -> None:
    for history in range(begin, end):
        for node in range(union.first_child[history], union.first_child[history + 1]):
            word = part.words[union.word[node]]
            if word != MISSING:
                total[node] += part.weight * math.exp(-word_cost(part.scorer, part.histories[history], word))
                if node < len(part.histories):
                    part.histories[node] = next_history(part.scorer, part.histories[history], word)
