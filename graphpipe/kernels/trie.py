"""Look-ups in an n-gram trie."""

import numpy as np

from graphpipe.parallel import for_each_span, row_spans
from graphpipe.types.arrays import Ints
from graphpipe.types.ngrams import ROOT, NgramModel, NgramTrie

from .jit import kernel, subkernel
from .search import find_sorted


@subkernel
def find_child(trie: NgramTrie, node: int, word: int) -> int:
    """The n-gram that is `node`, which must be below the top order, and then `word`; or -1."""
    if node == ROOT:
        return word + 1
    return find_sorted(trie.word, trie.first_child[node], trie.first_child[node + 1], word)


def suffix_links(model: NgramModel) -> Ints:
    """For each n-gram, the node of its longest proper suffix in the model: where it backs off to."""
    links = np.zeros(len(model.trie.word), np.int32)
    for order in range(1, model.order):
        for_each_span(_link_children, history_spans(model, order), model.trie, links)
    return links


def history_spans(model: NgramModel, order: int) -> list[tuple[int, int]]:
    """The nodes of an order below the top, in spans with about equally many children."""
    first, last = model.nodes(order)
    return [
        (first + begin, first + end) for begin, end in row_spans(model.trie.first_child[first : last + 1])
    ]


@kernel
def _link_children(begin: int, end: int, trie: NgramTrie, links: Ints) -> None:
    for history in range(begin, end):
        for node in range(trie.first_child[history], trie.first_child[history + 1]):
            shorter, suffix = history, -1
            while suffix < 0:
                shorter = links[shorter]
                suffix = find_child(trie, shorter, trie.word[node])
            links[node] = suffix
