import random
from itertools import product

import numpy as np
import pytest

from graphpipe.kernels.trie import suffix_links
from graphpipe.types.arrays import offsets_of
from graphpipe.types.ngrams import NgramModel, NgramTrie
from graphpipe.types.symbols import Symbols

pytestmark = pytest.mark.bounds

WORDS, ORDER = range(7), 5


@pytest.mark.parametrize("share", [0.3, 0.6, 1.0])
def test_each_ngram_links_to_its_longest_suffix_however_many_are_missing(share):
    rng, levels = random.Random(0), [[()], [(word,) for word in WORDS]]
    while len(levels) <= ORDER:
        levels.append([(*old, word) for old, word in product(levels[-1], WORDS) if rng.random() < share])
    node_of = {ngram: node for node, ngram in enumerate(ngram for level in levels for ngram in level)}
    ngrams, starts = list(node_of)[1:], offsets_of(np.array([len(level) for level in levels])).tolist()
    children = np.bincount([node_of[ngram[:-1]] for ngram in ngrams], minlength=starts[-2])
    trie = NgramTrie(
        (1 + offsets_of(children)).astype(np.int32),
        np.array([-1, *(ngram[-1] for ngram in ngrams)], np.int32),
        np.zeros(starts[-1], np.float32),
        np.zeros(starts[-2], np.float32),
    )
    links = suffix_links(NgramModel(Symbols(tuple(map(str, WORDS))), trie, tuple(starts)))
    suffixes = ((ngram[cut:] for cut in range(1, len(ngram) + 1)) for ngram in ngrams)
    assert links[1:].tolist() == [node_of[next(filter(node_of.__contains__, each))] for each in suffixes]
