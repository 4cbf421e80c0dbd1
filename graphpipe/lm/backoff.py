"""Makes every history's probabilities sum to 1, by computing the back-off weights again."""

import math
from dataclasses import replace

import numpy as np

from graphpipe.errors import GraphpipeError
from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.kernels.trie import history_spans
from graphpipe.parallel import for_each_span
from graphpipe.types.arrays import Ints
from graphpipe.types.ngrams import NgramModel
from graphpipe.types.symbols import SENTENCE_START

from .scoring import Scorer, word_cost

# Less probability than this cannot be told from the rounding of 32-bit costs.
LEAST_MASS = 1e-6


def normalized(model: NgramModel, links: Ints) -> NgramModel:
    """Unigrams are scaled. Longer n-grams change only where they leave no room for backing off."""
    trie = model.trie._replace(cost=model.trie.cost.copy(), backoff=np.zeros_like(model.trie.backoff))
    unigrams = trie.cost[slice(*model.nodes(1))]
    unigrams[model.words.ids[SENTENCE_START]] = np.inf
    if not np.isfinite(lowest := unigrams.min()):
        raise GraphpipeError("No word of the LM has a probability above zero.", "Check the LM's 1-grams.")
    unigrams -= lowest - math.log(np.exp(lowest - unigrams, dtype=np.float64).sum())
    for order in range(1, model.order):
        for_each_span(_set_backoffs, history_spans(model, order), Scorer(trie, links))
    return replace(model, trie=trie)


@subkernel
def unlisted_mass(scorer: Scorer, history: int) -> tuple[float, float]:
    """What is left for the words that the history does not list: after it, and after its suffix."""
    trie, left, left_below = scorer.trie, 1.0, 1.0
    for node in range(trie.first_child[history], trie.first_child[history + 1]):
        if trie.cost[node] < math.inf:
            left -= math.exp(-np.float64(trie.cost[node]))
            left_below -= math.exp(-word_cost(scorer, scorer.links[history], trie.word[node]))
    return left, left_below


@kernel
def _set_backoffs(begin: int, end: int, scorer: Scorer) -> None:
    trie = scorer.trie
    for history in range(begin, end):
        left, left_below = unlisted_mass(scorer, history)
        if min(left, left_below) < LEAST_MASS and left < 1:
            excess = math.log((1 - left) / (1 - LEAST_MASS))
            for node in range(trie.first_child[history], trie.first_child[history + 1]):
                trie.cost[node] += excess
            left = LEAST_MASS
        trie.backoff[history] = math.log((left_below if left_below >= LEAST_MASS else 1) / left)
        # A history that is not an n-gram becomes one, or an ARPA file could not hold its back-off weight.
        for node in range(trie.first_child[history], trie.first_child[history + 1]):
            if trie.cost[node] == math.inf:
                trie.cost[node] = word_cost(scorer, history, trie.word[node])
