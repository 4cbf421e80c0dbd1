"""Puts tries together and takes them apart. Nothing here touches a probability."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from graphpipe.types.arrays import Flags, Ints, check_id_range, offsets_of
from graphpipe.types.ngrams import NgramModel, NgramTrie
from graphpipe.types.symbols import MISSING, Symbols


def trie_of_levels(words: Symbols, fanouts: Sequence[Ints], levels: Sequence[Ints]) -> NgramModel:
    """For each order: how many n-grams each history has, and their last words. Every cost is 0."""
    order_starts = np.cumsum([0, 1, *map(len, levels)]).tolist()
    check_id_range(order_starts[-1], "n-grams")
    trie = NgramTrie(
        first_child=(offsets_of(np.concatenate(fanouts)) + 1).astype(np.int32),
        word=np.concatenate([[MISSING], *levels], dtype=np.int32),
        cost=np.zeros(order_starts[-1], np.float32),
        backoff=np.zeros(order_starts[-2], np.float32),
    )
    return NgramModel(words, trie, tuple(order_starts))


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
    # The last entry is for the root, whose word is MISSING.
    new_word = np.append(new_node[1 : len(model.words) + 1] - 1, np.int32(MISSING))
    trie = NgramTrie(
        new_node[first_child[np.append(histories, len(backoff))]],
        new_word[word[keep]],
        cost[keep],
        backoff[histories],
    )
    words = Symbols(tuple(compress(model.words.names, keep[1:])))
    selected = NgramModel(words, trie, tuple(new_node[list(model.order_starts)].tolist()))
    return cut_to_order(selected, int(np.count_nonzero(selected.counts)))
