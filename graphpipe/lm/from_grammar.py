"""An n-gram LM from a grammar, by the counts that endless text drawn from it would have."""

import math
from typing import NamedTuple

import numpy as np

from graphpipe.errors import LimitError
from graphpipe.fst.determinize import determinized
from graphpipe.fst.push import pushed
from graphpipe.fst.visits import arc_probabilities, expected_visits
from graphpipe.kernels.trie import suffix_links
from graphpipe.types.arrays import Floats, Ints, gather_rows
from graphpipe.types.fst import NOT_FINAL, Fst, WordGraph, make_arcs
from graphpipe.types.ngrams import ROOT, NgramModel
from graphpipe.types.symbols import SENTENCE_END, SENTENCE_START, Symbols

from .reshape import trie_of_levels

# Expected counts have no rare events to estimate a discount from, so each history leaves this to the next.
BACKOFF_WEIGHT = 0.1
MAX_PLACED_NGRAMS = 20_000_000
_START, _END = 0, 1


class _Places(NamedTuple):
    """How often each n-gram of one order ends in each state."""

    ngrams: Ints
    states: Ints
    counts: Floats


def model_of_grammar(grammar: WordGraph, order: int) -> NgramModel:
    """Of the grammar's spoken side, which must be connected."""
    sentences, words = _with_sentence_marks(grammar)
    shape, counts = _expected_counts(sentences, words, order)
    counts[_START + 1] = 0
    parents, links = shape.parents(), suffix_links(shape)
    probabilities = counts / np.bincount(parents, counts)[parents].clip(np.finfo(float).tiny)
    for size in range(2, shape.order + 1):
        nodes = slice(*shape.nodes(size))
        probabilities[nodes] += BACKOFF_WEIGHT * (probabilities[links[nodes]] - probabilities[nodes])
    with np.errstate(divide="ignore"):
        shape.trie.cost[1:] = -np.log(probabilities[1:])
    shape.trie.backoff[np.diff(shape.trie.first_child) > 0] = -math.log(BACKOFF_WEIGHT)
    shape.trie.backoff[ROOT] = 0
    return shape


def _with_sentence_marks(grammar: WordGraph) -> tuple[Fst, Symbols]:
    """A graph without epsilons in which each sentence stands between `<s>` and `</s>`, here words 0 and 1."""
    arcs = grammar.fst.arcs.copy()
    arcs["olabel"] = arcs["ilabel"]
    fst = determinized(grammar.fst._replace(arcs=arcs))
    fst = (pushed(fst) or (fst,))[0]
    used, labels = np.unique(fst.arcs["ilabel"], return_inverse=True)
    ends, last = np.flatnonzero(fst.finals < NOT_FINAL), fst.num_states + 1
    marked = [
        make_arcs(_START, 0, 0, 1),
        make_arcs(labels + 2, 0, fst.arcs["cost"], fst.arcs["target"] + 1),
        make_arcs(_END, 0, fst.finals[ends], last),
    ]
    sources = np.concatenate([[0], fst.sources() + 1, ends + 1])
    words = Symbols((SENTENCE_START, SENTENCE_END, *(grammar.words.names[label] for label in used)))
    return Fst.from_arcs(sources, np.concatenate(marked), np.append(np.full(last, NOT_FINAL), 0)), words


def _expected_counts(fst: Fst, words: Symbols, order: int) -> tuple[NgramModel, Floats]:
    """The n-grams, with every cost still 0, and their counts by node."""
    probabilities = arc_probabilities(fst)
    states = np.arange(fst.num_states)
    places = _Places(np.zeros_like(states), states, expected_visits(fst, probabilities))
    fanouts, levels, counts = list[Ints](), list[Ints](), list[Floats]([np.zeros(1)])
    while len(levels) < order and (num_arcs := np.diff(fst.offsets)[places.states].sum()):
        if num_arcs > MAX_PLACED_NGRAMS:
            raise LimitError(
                f"The grammar has more than {MAX_PLACED_NGRAMS:,} {len(levels) + 1}-grams.",
                "Make its long lists slots, or lower lm.order.",
            )
        offsets, arcs = gather_rows(fst.offsets, places.states)
        histories, _, before = (np.repeat(column, np.diff(offsets)) for column in places)
        ngrams, numbers = np.unique(histories * len(words) + fst.arcs["ilabel"][arcs], return_inverse=True)
        pairs, merged = np.unique(numbers * fst.num_states + fst.arcs["target"][arcs], return_inverse=True)
        shares = np.bincount(merged, before * probabilities[arcs]).astype(float)
        places = _Places(pairs // fst.num_states, pairs % fst.num_states, shares)
        fanouts.append(np.bincount(ngrams // len(words), minlength=len(counts[-1])))
        levels.append(ngrams % len(words))
        counts.append(np.bincount(places.ngrams, shares).astype(float))
    return trie_of_levels(words, fanouts, levels), np.concatenate(counts)
