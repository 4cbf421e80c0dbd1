"""Look-ups in an n-gram trie."""

import numpy as np

from graphpipe.parallel import for_each_span, row_spans
from graphpipe.types.arrays import Ints
from graphpipe.types.ngrams import ROOT, NgramModel, NgramTrie

from .jit import kernel, subkernel
from .prefetch import prefetch
from .search import find_sorted

_BATCH = 64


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
    nodes = np.arange(trie.first_child[begin], trie.first_child[end], dtype=np.int32)
    # An n-gram's suffix is a child of its history's suffix, or else of a still shorter one.
    links[trie.first_child[begin] : trie.first_child[end]] = links[begin:end].repeat(
        np.diff(trie.first_child[begin : end + 1])
    )
    found, sizes = np.empty((2, _BATCH), np.int64)
    while len(nodes):
        nodes = nodes[: _link_children(nodes, trie, links, found, sizes)]


@kernel
def _link_children(nodes: Ints, trie: NgramTrie, links: Ints, found: Ints, sizes: Ints) -> int:
    """Each node's link names the parent to look under. One that fails is given the next shorter parent.

    Those nodes are moved to the front of `nodes`, and their number is returned.
    """
    failed = 0
    for first in range(0, len(nodes), _BATCH):
        count = min(_BATCH, len(nodes) - first)
        _search_together(trie, links, nodes, first, count, found, sizes)
        for index in range(count):
            node = nodes[first + index]
            if sizes[index] and trie.word[found[index]] == trie.word[node]:
                links[node] = found[index]
            elif links[links[node]] == ROOT:
                links[node] = trie.word[node] + 1
            else:
                links[node], nodes[failed] = links[links[node]], node
                failed += 1
    return failed


@subkernel
def _search_together(
    trie: NgramTrie, links: Ints, nodes: Ints, first: int, count: int, found: Ints, sizes: Ints
) -> None:
    """Binary searches for each node's word under its parent, in step, so that their cache misses overlap."""
    widest = 0
    for index in range(count):
        parent = links[nodes[first + index]]
        prefetch(links, parent)
        found[index] = trie.first_child[parent]
        sizes[index] = trie.first_child[parent + 1] - found[index]
        widest = max(widest, sizes[index])
    while widest > 1:
        for index in range(count):
            half = sizes[index] >> 1
            is_beyond = trie.word[found[index] + half - 1] < trie.word[nodes[first + index]]
            found[index] += half & -int(is_beyond)
            sizes[index] -= half
            prefetch(trie.word, found[index] + (sizes[index] >> 1) - 1)
        widest -= widest >> 1
