"""Interpolated modified Kneser-Ney (Chen and Goodman, 1998), with the conventions of KenLM's lmplz."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graphpipe.kernels.jit import kernel
from graphpipe.kernels.trie import history_spans, suffix_links
from graphpipe.notes import warn
from graphpipe.parallel import for_each_span
from graphpipe.types.arrays import Flags, Floats, Ints
from graphpipe.types.ngrams import ROOT, NgramModel, NgramTrie

from .corpus import FIRST_WORD, START, Corpus
from .counting import count_ngrams
from .reshape import select_ngrams

# What is taken from a count of 0, 1, 2, and 3 or more, where the text is too small to tell.
FALLBACK_DISCOUNTS = (0.0, 0.5, 1.0, 1.5)
LARGEST_CLASS = len(FALLBACK_DISCOUNTS) - 1
START_NODE = START + 1


class _Evidence(NamedTuple):
    """By node."""

    counts: Ints  # adjusted
    keep: Flags
    links: Ints


def estimate(corpus: Corpus, order: int, cutoffs: Sequence[int] = (0,)) -> NgramModel:
    """N-grams seen no more often than their order's cut-off are left out. Higher orders take the last."""
    counted = count_ngrams(corpus, order)
    model, links = counted.shape, suffix_links(counted.shape)
    adjusted = _adjusted_counts(model, counted.counts, links)
    evidence = _Evidence(adjusted, _above_cutoffs(model, counted.counts, cutoffs), links)
    discounts = _discounts_by_order(model, counted.counts, evidence)

    # The trie holds probabilities until all are known. Unigrams back off to the root: an even share for
    # every word but <s>.
    model.trie.cost[ROOT] = 1 / (np.count_nonzero(evidence.keep[slice(*model.nodes(1))]) - 1)
    for size in range(model.order):
        for_each_span(_interpolate, history_spans(model, size), model.trie, evidence, discounts[size])
    for values in (model.trie.cost, model.trie.backoff):
        np.negative(np.log(values, out=values), out=values)
    model.trie.cost[ROOT] = model.trie.backoff[ROOT] = 0
    model.trie.cost[START_NODE] = np.inf
    return model if evidence.keep.all() else select_ngrams(model, evidence.keep)


def _adjusted_counts(model: NgramModel, counts: Ints, links: Ints) -> Ints:
    """Below the top order, an n-gram counts the different words before it, unless none can stand there."""
    num_histories = len(model.trie.backoff)
    contexts = np.bincount(links, minlength=num_histories)
    adjusted = counts.copy()
    np.copyto(adjusted[:num_histories], contexts, where=contexts > 0, casting="unsafe")
    adjusted[START_NODE] = 0
    return adjusted


def _above_cutoffs(model: NgramModel, counts: Ints, cutoffs: Sequence[int]) -> Flags:
    keep = np.ones(len(counts), bool)
    for order in range(1, model.order + 1):
        nodes = slice(*model.nodes(order))
        keep[nodes] = counts[nodes] > cutoffs[min(order, len(cutoffs)) - 1]
    keep[: FIRST_WORD + 1] = True
    return keep


def _discounts_by_order(model: NgramModel, counts: Ints, evidence: _Evidence) -> list[Floats]:
    classes = np.minimum(evidence.counts, LARGEST_CLASS + 2).astype(np.int8)
    last = _last_ngrams(model, evidence.links)
    classes[last] = np.minimum(counts[last], LARGEST_CLASS + 2)
    estimated = [_discounts(classes[slice(*model.nodes(order))]) for order in range(1, model.order + 1)]
    if fixed := [order for order, found in enumerate(estimated, 1) if found is None]:
        warn(
            "lm",
            f"too little or too regular text to estimate discounts for order {', '.join(map(str, fixed))}:"
            " used 0.5, 1 and 1.5",
            fixed_discount_orders=fixed,
        )
    return [np.array(FALLBACK_DISCOUNTS) if found is None else found for found in estimated]


def _last_ngrams(model: NgramModel, links: Ints) -> list[int]:
    """Of each order below the top, the last n-gram when they are sorted from their last word backward.

    lmplz takes their plain counts into its discounts. That is as sound, and on a small text it shows.
    """
    last = [ROOT]
    for order in range(1, model.order):
        begin, end = model.nodes(order)
        last += (begin + np.flatnonzero(links[begin:end] == last[-1])[-1:]).tolist()
    return last[1:]


def _discounts(classes: Ints) -> Floats | None:
    """From how many n-grams have the counts 1 to 4. None if those give no discounts that make sense."""
    sizes = np.arange(1, LARGEST_CLASS + 1)
    having = np.array([np.count_nonzero(classes == size) for size in range(1, LARGEST_CLASS + 2)])
    if not having[:-1].all():
        return None
    ratio = having[0] / (having[0] + 2 * having[1])
    discounts = sizes - (sizes + 1) * ratio * having[1:] / having[:-1]
    # A discount of 0 would leave some histories nothing for the words that were not seen after them.
    return np.append(0.0, discounts) if (discounts > 1e-6).all() else None


@kernel
def _interpolate(begin: int, end: int, trie: NgramTrie, evidence: _Evidence, discounts: Floats) -> None:
    counts, keep, links = evidence
    for history in range(begin, end):
        first, last = trie.first_child[history], trie.first_child[history + 1]
        total = spare = 0.0
        for node in range(first, last):
            total += counts[node]
            spare += discounts[min(counts[node], LARGEST_CLASS)] if keep[node] else counts[node]
        weight = spare / total if total else 1.0
        trie.backoff[history] = weight
        for node in range(first, last):
            own = (counts[node] - discounts[min(counts[node], LARGEST_CLASS)]) / total
            trie.cost[node] = own + weight * trie.cost[links[node]]
