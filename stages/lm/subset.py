"""Smaller tries from larger ones. Nothing here touches a probability."""

from itertools import compress

import numpy as np

from graphpipe.types.arrays import Flags, offsets_of
from graphpipe.types.ngrams import NgramModel, NgramTrie
from graphpipe.types.symbols import Symbols


def cut_to_order(model: NgramModel, order: int) -> NgramModel:
    if order >= model.order:
        return model
    num_histories, num_nodes = model.nodes(order)
    first_child, word, cost, backoff = model.trie
    trie = NgramTrie(
        first_child[: num_histories + 1], word[:num_nodes], cost[:num_nodes], backoff[:num_histories]
    )
    return NgramModel(model.words, trie, model.order_starts[: order + 2])


def select_ngrams(model: NgramModel, keep: Flags) -> NgramModel:
    """`keep` must hold the root, and the parent and the words of every node that it holds."""
    new_node = offsets_of(keep).astype(np.int32)
    first_child, word, cost, backoff = model.trie
    histories = np.flatnonzero(keep[: len(backoff)])
    new_word = new_node[1 : len(model.words) + 1] - 1
    trie = NgramTrie(
        new_node[first_child[np.append(histories, len(backoff))]],
        new_word[word[keep]],
        cost[keep],
        backoff[histories],
    )
    words = Symbols(tuple(compress(model.words.names, keep[1:])))
    selected = NgramModel(words, trie, tuple(new_node[list(model.order_starts)].tolist()))
    return cut_to_order(selected, int(np.count_nonzero(selected.counts)))
