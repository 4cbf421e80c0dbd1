"""Look-ups in an n-gram trie."""

import numpy as np

from graphpipe.parallel import for_each_span, row_spans
from graphpipe.types.arrays import Ints
from graphpipe.types.ngrams import ROOT, NgramModel, NgramTrie

from .jit import kernel, subkernel
from .search import find_sorted

_BATCH = 32


@subkernel
def find_child(trie: NgramTrie, node: int, word: int) -> int:
    """The n-gram that is `node`, which must be below the top order, and then `word`; or -1."""
    if node == ROOT:
        return word + 1
    return find_sorted(trie.word, trie.first_child[node], trie.first_child[node + 1], word)


def suffix_links(model: NgramModel) -> Ints:
    """For each n-gram, the node of its longest proper suffix in the model: where it backs off to."""
    links = np.zeros(len(model.trie.word), np.int32)
    if model.order > 1:
        bigrams = slice(*model.nodes(2))
        np.add(model.trie.word[bigrams], 1, out=links[bigrams])
    for order in range(2, model.order):
        for_each_span(_link_span, history_spans(model, order), model.trie, links)
    return links


def history_spans(model: NgramModel, order: int) -> list[tuple[int, int]]:
    """The nodes of an order below the top, in spans with about equally many children."""
    first, last = model.nodes(order)
    return [
        (first + begin, first + end) for begin, end in row_spans(model.trie.first_child[first : last + 1])
    ]


def _link_span(begin: int, end: int, trie: NgramTrie, links: Ints) -> None:
    _link_children(begin, end, trie, links, np.empty(_BATCH, np.int64), np.empty(_BATCH, np.int64))


@kernel
def _link_children(begin: int, end: int, trie: NgramTrie, links: Ints, found: Ints, sizes: Ints) -> None:
    # An n-gram's suffix is a child of its history's suffix, or else of a still shorter one.
    for history in range(begin, end):
        for node in range(trie.first_child[history], trie.first_child[history + 1]):
            links[node] = links[history]
    for first in range(trie.first_child[begin], trie.first_child[end], _BATCH):
        count = min(_BATCH, trie.first_child[end] - first)
        _search_together(trie, links, first, count, found, sizes)
        for index in range(count):
            shorter, word = links[first + index], trie.word[first + index]
            suffix = found[index] if sizes[index] and trie.word[found[index]] == word else -1
            while suffix < 0:
                shorter = links[shorter]
                suffix = find_child(trie, shorter, word)
            links[first + index] = suffix


@subkernel
def _search_together(
    trie: NgramTrie, parents: Ints, first: int, count: int, found: Ints, sizes: Ints
) -> None:
    """Binary searches for each node's word under its parent, in step, so that their cache misses overlap."""
    widest = 0
    for index in range(count):
        found[index] = trie.first_child[parents[first + index]]
        sizes[index] = trie.first_child[parents[first + index] + 1] - found[index]
        widest = max(widest, sizes[index])
    while widest > 1:
        for index in range(count):
            half = sizes[index] >> 1
            is_beyond = trie.word[found[index] + half - 1] < trie.word[first + index]
            found[index] += half & -int(is_beyond)
            sizes[index] -= half
        widest -= widest >> 1
