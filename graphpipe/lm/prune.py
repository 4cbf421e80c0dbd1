"""Relative-entropy pruning (Stolcke, 1998), and the vocabulary limit."""

import math

import numpy as np

from graphpipe.errors import ConfigError
from graphpipe.kernels.jit import kernel
from graphpipe.kernels.trie import history_spans, suffix_links
from graphpipe.parallel import for_each_span
from graphpipe.types.arrays import Flags, Floats, Ints
from graphpipe.types.ngrams import NgramModel
from graphpipe.types.symbols import SENTENCE_END, SENTENCE_START, TAG

from .backoff import LEAST_MASS, normalized, unlisted_mass
from .reshape import select_ngrams
from .scoring import Scorer, word_cost


def prune(model: NgramModel, threshold: float = 0.0, max_ngrams: int | None = None) -> NgramModel:
    """Remove each n-gram whose loss alone raises the perplexity by a share below `threshold`.

    Then the least useful go, until `max_ngrams` are left. Unigrams stay, and so do the history and the
    suffix of any n-gram that stays: KenLM has room for only a few missing suffixes.
    """
    if max_ngrams is not None and max_ngrams < len(model.words):
        raise ConfigError(
            f"lm.max_ngrams={max_ngrams} is less than the LM's {len(model.words):,} 1-grams, which all stay.",
            "Raise it, or keep fewer words with lm.max_words.",
        )
    links = suffix_links(model)
    model = normalized(model, links)
    worth = _worth_of_ngrams(model, Scorer(model.trie, links))
    keep = worth >= math.log1p(threshold)
    if max_ngrams is not None:
        keep &= _largest(worth, 1 + max_ngrams)
    return _normalized_subset(model, keep)


def worth_of_ngrams(model: NgramModel) -> Floats:
    """The ranking that `prune` goes by, for `keep_best` to cut at several places."""
    links = suffix_links(model)
    model = normalized(model, links)
    return _worth_of_ngrams(model, Scorer(model.trie, links))


def keep_best(model: NgramModel, worth: Floats, count: int) -> NgramModel:
    return _normalized_subset(model, _largest(worth, 1 + count))


def limit_vocabulary(model: NgramModel, max_words: int) -> NgramModel:
    """Keep the words with the likeliest unigrams. Tags, <unk> and the sentence marks stay besides."""
    is_tag = np.array([TAG.fullmatch(name) is not None for name in model.words.names])
    scores = np.where(is_tag, np.inf, -model.trie.cost[slice(*model.nodes(1))])
    keep = _largest(scores, max_words + int(is_tag.sum()))[model.trie.word]
    keep[0] = True
    parents = model.parents()
    for order in range(2, model.order + 1):
        nodes = slice(*model.nodes(order))
        keep[nodes] &= keep[parents[nodes]]
    return _normalized_subset(model, keep)


def _normalized_subset(model: NgramModel, keep: Flags) -> NgramModel:
    subset = select_ngrams(model, keep)
    return normalized(subset, suffix_links(subset))


def _largest(values: Floats, count: int) -> Flags:
    """Of equal values the earlier win, which puts a shorter n-gram before those built on it."""
    if count >= len(values):
        return np.ones(len(values), bool)
    least = np.partition(values, -count)[-count]
    chosen = values > least
    chosen[np.flatnonzero(values == least)[: count - np.count_nonzero(chosen)]] = True
    return chosen


def _worth_of_ngrams(model: NgramModel, scorer: Scorer) -> Floats:
    """By node: the relative entropy that its removal causes, or that of an n-gram built on it if higher."""
    worth = np.full(len(model.trie.word), np.inf)
    parents = model.parents()
    history_costs = _history_costs(model, parents)
    for order in range(1, model.order):
        for_each_span(_weigh_children, history_spans(model, order), scorer, history_costs, worth)
    for order in range(model.order, 2, -1):
        nodes = slice(*model.nodes(order))
        own = worth[nodes].copy()
        np.maximum.at(worth, parents[nodes], own)
        np.maximum.at(worth, scorer.links[nodes], own)
    return worth


def _history_costs(model: NgramModel, parents: Ints) -> Floats:
    """By the chain rule, where sentences begin as often as they end."""
    costs = model.trie.cost[: max(len(model.trie.backoff), model.order_starts[2])].astype(np.float64)
    start, end = model.words.lookup([SENTENCE_START, SENTENCE_END]) + 1
    costs[start] = costs[end]
    for order in range(2, model.order):
        nodes = slice(*model.nodes(order))
        costs[nodes] += costs[parents[nodes]]
    return costs


@kernel
def _weigh_children(begin: int, end: int, scorer: Scorer, history_costs: Floats, worth: Floats) -> None:
    trie = scorer.trie
    for history in range(begin, end):
        if trie.first_child[history] == trie.first_child[history + 1]:
            continue
        left, left_below = unlisted_mass(scorer, history)
        left, left_below = max(left, LEAST_MASS), max(left_below, LEAST_MASS)
        # The stored back-off has too few digits for the small changes that are weighed here.
        backoff, frequency = math.log(left_below / left), math.exp(-history_costs[history])
        for node in range(trie.first_child[history], trie.first_child[history + 1]):
            cost, loss = np.float64(trie.cost[node]), 0.0
            if cost < math.inf and frequency > 0:
                cost_below = word_cost(scorer, scorer.links[history], trie.word[node])
                new_backoff = math.log((left_below + math.exp(-cost_below)) / (left + math.exp(-cost)))
                own_loss = math.exp(-cost) * (new_backoff + cost_below - cost)
                loss = max(0.0, frequency * (own_loss + left * (new_backoff - backoff)))
            worth[node] = loss
