"""Stacks the n-grams of one order after another into a trie."""

import numpy as np

from graphpipe.kernels.jit import kernel
from graphpipe.kernels.search import lower_bound
from graphpipe.kernels.sort import sort_rows
from graphpipe.parallel import even_spans, for_each_span
from graphpipe.types.arrays import GrowingArray, Ints, check_id_range
from graphpipe.types.ngrams import NgramTrie

from .lines import Rows


class ConflictingRows(Exception):
    """Two rows of one order, given by their numbers, are the same n-gram with different scores."""


class TrieBuilder:
    def __init__(self, room: int) -> None:
        self.order_starts = [0, 1]
        self._first_child = GrowingArray(np.int32, [1], room)
        self._word = GrowingArray(np.int32, [-1], room)
        self._cost = GrowingArray(np.float32, [0], room)
        self._backoff = GrowingArray(np.float32, [0], room)
        self._history = GrowingArray(np.int32, room=room)

    def finished_orders(self) -> NgramTrie:
        return NgramTrie(self._first_child.items, self._word.items, self._cost.items, self._backoff.items)

    def add(self, rows: Rows) -> None:
        check_id_range(len(self._word) + len(rows.word), "n-grams")
        self._history.append(rows.history)
        self._word.append(rows.word)
        self._cost.append(rows.cost)
        self._backoff.append(rows.backoff)

    def finish_order(self, num_words: int) -> None:
        """Sort the rows added since the last call. Those without a history, and repeats, are left out."""
        first_history, start = self.order_starts[-2:]
        history = self._history.items
        self._history.truncate(0)
        if not _is_sorted(history, self._word.items[start:]):
            rows = self._sorted_rows(history, start, num_words)
            history = history[rows]
            for column in (self._word, self._cost, self._backoff):
                kept = column.items[start:][rows]
                column.truncate(start)
                column.append(kept)
        child_ends = self._first_child.extend_by(start - first_history)
        for_each_span(
            _find_child_ends, even_spans(0, len(child_ends)), history, first_history, start, child_ends
        )
        self.order_starts.append(len(self._word))

    def finish(self) -> NgramTrie:
        self._backoff.truncate(self.order_starts[-2])
        return self.finished_orders()

    def _sorted_rows(self, history: Ints, start: int, num_words: int) -> Ints:
        word, cost, backoff = (column.items[start:] for column in (self._word, self._cost, self._backoff))
        rows: Ints = np.flatnonzero(history >= 0).astype(np.int32)
        if _is_sorted(history[rows], word[rows]):
            return rows
        rows = sort_rows(sort_rows(rows, word, num_words), history, start)
        repeats = np.flatnonzero((np.diff(history[rows]) == 0) & (np.diff(word[rows]) == 0))
        earlier, later = rows[repeats], rows[repeats + 1]
        for conflict in np.flatnonzero((cost[earlier] != cost[later]) | (backoff[earlier] != backoff[later])):
            raise ConflictingRows(int(earlier[conflict]), int(later[conflict]))
        return np.delete(rows, repeats)


@kernel
def _is_sorted(history: Ints, word: Ints) -> bool:
    """Whether every row has a history and comes strictly after the one before it."""
    previous = -1
    for row in range(len(history)):
        key = (int(np.int64(history[row])) << 32) + int(word[row])
        if key <= previous:
            return False
        previous = key
    return True


@kernel
def _find_child_ends(
    begin: int, end: int, history: Ints, first_history: int, first_node: int, child_ends: Ints
) -> None:
    row = lower_bound(history, 0, len(history), first_history + begin)
    for index in range(begin, end):
        child_ends[index] = 0
    for node in history[row : lower_bound(history, row, len(history), first_history + end)]:
        child_ends[node - first_history] += 1
    for index in range(begin, end):
        row += child_ends[index]
        child_ends[index] = first_node + row
