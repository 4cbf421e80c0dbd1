"""Probabilities under a back-off model."""

import math
from typing import NamedTuple

import numpy as np

from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.kernels.trie import find_child, suffix_links
from graphpipe.letter_case import in_case_of
from graphpipe.types.arrays import Flags, Floats, Ints
from graphpipe.types.ngrams import ROOT, NgramModel, NgramTrie
from graphpipe.types.symbols import MISSING

from .corpus import START, UNKNOWN_WORDS, Corpus

# exp() of this still fits a float, and so JSON.
_MAX_MEAN_COST = 700.0


class Scorer(NamedTuple):
    trie: NgramTrie
    links: Ints

    @staticmethod
    def of(model: NgramModel) -> "Scorer":
        return Scorer(model.trie, suffix_links(model))


class WordCosts(NamedTuple):
    """For each word of a text and each sentence's end."""

    costs: Floats  # an unknown word has that of <unk>, or an infinite one if the model has no <unk>
    known: Flags


def score_corpus(model: NgramModel, corpus: Corpus) -> WordCosts:
    words = model.words.lookup(in_case_of(model.words, corpus.words.names))
    unknown = next((model.words.ids[n] for n in UNKNOWN_WORDS if n in model.words), MISSING)
    words[words == MISSING] = unknown
    costs = np.empty(len(corpus.ids))
    _score_words(Scorer.of(model), words[corpus.ids], words[START], costs)
    predicted = corpus.ids != START
    return WordCosts(costs[predicted], words[corpus.ids[predicted]] != unknown)


def perplexity(model: NgramModel, corpus: Corpus) -> tuple[float, int]:
    """The perplexity without unknown words but with each sentence's end, and the number of unknown words."""
    costs, known = score_corpus(model, corpus)
    mean_cost = costs[known].sum() / max(known.sum(), 1)
    return math.exp(min(mean_cost, _MAX_MEAN_COST)), int(np.count_nonzero(~known))


@subkernel
def word_cost(scorer: Scorer, history: int, word: int) -> float:
    """-ln p(word | history), backing off as far as needed."""
    trie, paid = scorer.trie, 0.0
    while history != ROOT:
        node = find_child(trie, history, word)
        if node >= 0 and trie.cost[node] < math.inf:
            return paid + float(trie.cost[node])
        paid += float(trie.backoff[history])
        history = scorer.links[history]
    return paid + float(trie.cost[word + 1])


@subkernel
def next_history(scorer: Scorer, history: int, word: int) -> int:
    """The longest history in the model that `history` and then `word` end in."""
    node = find_child(scorer.trie, history, word)
    while node < 0:
        history = scorer.links[history]
        node = find_child(scorer.trie, history, word)
    return node if node < len(scorer.trie.backoff) else scorer.links[node]


@kernel
def _score_words(scorer: Scorer, words: Ints, sentence_start: int, costs: Floats) -> None:
    history = ROOT
    for place, word in enumerate(words):
        if word == MISSING:
            costs[place], history = math.inf, ROOT
        else:
            costs[place] = word_cost(scorer, history, word)
            history = next_history(scorer, ROOT if word == sentence_start else history, word)
