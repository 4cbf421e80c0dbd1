"""A back-off language model as one trie in flat arrays."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .arrays import Floats, Ints, row_of_items
from .artifact import artifact
from .symbols import Symbols

ROOT = 0
MAX_ORDER = 32


@artifact
class NgramTrie(NamedTuple):
    """Each node is an n-gram: its parent's words, then `word`. Node 0 is the empty history.

    Nodes are sorted by order, then parent, then word. Every word has a unigram: word w is node w + 1.
    `first_child` and `backoff` cover only the nodes below the top order, which can be histories.
    """

    first_child: Ints  # int32: node n has the children first_child[n]:first_child[n + 1]
    word: Ints  # int32
    cost: Floats  # float32: -ln p(word | parent); infinite where the word is reached only by backing off
    backoff: Floats  # float32: -ln of the back-off weight


@artifact
@dataclass(frozen=True)
class NgramModel:
    """`words` holds `<s>` and `</s>`. No n-gram has `<s>` after its first word or `</s>` before its last."""

    words: Symbols
    trie: NgramTrie
    order_starts: tuple[int, ...]  # the nodes of order n are order_starts[n]:order_starts[n + 1]

    @property
    def order(self) -> int:
        return len(self.order_starts) - 2

    @property
    def counts(self) -> list[int]:
        """The number of n-grams of each order, from 1."""
        return np.diff(self.order_starts[1:]).tolist()

    def nodes(self, order: int) -> tuple[int, int]:
        return self.order_starts[order], self.order_starts[order + 1]

    def parents(self) -> Ints:
        """Each node's history. The root stands as its own."""
        return np.concatenate([np.zeros(1, np.int32), row_of_items(self.trie.first_child)])
