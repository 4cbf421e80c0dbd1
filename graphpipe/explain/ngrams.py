"""The n-grams behind the states and arcs of a G that was made from them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from graphpipe.kernels.trie import find_child
from graphpipe.lm.from_ngrams import plan_histories
from graphpipe.types.arrays import Ints
from graphpipe.types.ngrams import ROOT, NgramModel
from graphpipe.types.symbols import Symbols


@dataclass(frozen=True)
class Ngrams:
    model: NgramModel
    nodes: Ints  # by state: its history
    links: Ints  # by node: its longest proper suffix
    landing: Ints  # by node below the top order: the state that stands for it

    @staticmethod
    def of(model: NgramModel, words: Symbols) -> "Ngrams":
        histories = plan_histories(model, words)
        return Ngrams(model, histories.nodes, histories.links, histories.landing)

    def history_of(self, state: int) -> int | None:
        """`state` is one of the LM's own graph, or negative."""
        return int(self.nodes[state]) if state >= 0 else None

    def words_of(self, node: int) -> list[str]:
        words = []
        while node != ROOT:
            words.append(self.model.words.names[self.model.trie.word[node]])
            node = int(np.searchsorted(self.model.trie.first_child, np.int32(node), "right")) - 1
        return words[::-1]

    def find(self, history: int, word: str) -> int | None:
        """The n-gram that is the history and then the word."""
        trie = self.model.trie
        if word not in self.model.words or history >= len(trie.backoff):
            return None
        node = int(find_child(trie, history, self.model.words.ids[word]))
        return node if node >= 0 else None

    def backoff_cost(self, history: int) -> float:
        backoffs = self.model.trie.backoff
        return float(backoffs[history]) if history < len(backoffs) else 0.0

    def skipped_after(self, ngram: int) -> Iterator[int]:
        """The histories without a state that follow an n-gram. Its arc pays their back-offs in advance."""
        is_history = ngram < len(self.landing)
        return self._skipped_from(ngram if is_history else self.links[ngram])

    def skipped_below(self, history: int) -> Iterator[int]:
        """Likewise for the arc that backs off from a history."""
        return self._skipped_from(self.links[history])

    def _skipped_from(self, node: int) -> Iterator[int]:
        while self.nodes[self.landing[node]] != node:
            yield int(node)
            node = self.links[node]
