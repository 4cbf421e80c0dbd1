"""Parses n-gram lines: `log10(p) word... [log10(back-off)]`."""

import math
from typing import NamedTuple

import numpy as np

from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.kernels.numbers import read_number
from graphpipe.kernels.scanning import is_line_end, is_repeated, is_separator, skip_blanks
from graphpipe.kernels.trie import find_child
from graphpipe.kernels.word_table import SCANNED_WORD, WordTable, number_words, scan_word
from graphpipe.types.arrays import Bytes, Floats, Ints, Records
from graphpipe.types.ngrams import ROOT, NgramTrie

NO_FAULT, BAD_SCORE, TOO_FEW_WORDS, UNKNOWN_WORD, BAD_BACKOFF, TOO_MANY_FIELDS = range(6)
# In place of a history: the n-gram cannot occur, or (ORPHAN - n) only its first n words are an n-gram.
IMPOSSIBLE = -1
ORPHAN = -2
# Most files are in order, so a line often has the history of the line before it, which is not read again.
_NEW_HISTORY, _SAME_HISTORY = range(2)

_LN_10 = math.log(10)
_LARGEST_SCORE = 1e30


class Rows(NamedTuple):
    history: Ints  # a node; until those are found, _NEW_HISTORY or _SAME_HISTORY
    word: Ints
    cost: Floats
    backoff: Floats
    position: Ints  # of the line in its block

    @staticmethod
    def empty(room: int) -> "Rows":
        history, word, position = (np.empty(room, np.int32) for _ in range(3))
        return Rows(history, word, np.empty(room, np.float32), np.empty(room, np.float32), position)

    def first(self, count: int) -> "Rows":
        return Rows._make(column[:count] for column in self)


class Context(NamedTuple):
    """What the lines of one order are read against. Unigrams add their words to `words`."""

    order: int
    words: WordTable
    shorter: NgramTrie  # the lower orders
    sentence_start: int
    sentence_end: int


def parse_lines(text: Bytes, context: Context) -> tuple[Rows, int, int]:
    """The rows, then the first fault and the position of the field that has it.

    Words are looked up in a pass of their own, where their cache misses can overlap.
    """
    # The shortest line has a one-byte score and one-byte words, each with a separator.
    room = len(text) // (2 * context.order + 2) + 1
    rows, words = Rows.empty(room), np.empty(room * context.order, SCANNED_WORD)
    num_rows, num_words, fault, position = _scan_lines(text, context.order, rows, words)
    known = number_words(context.words, text, words[:num_words], context.order == 1)
    if known < num_words:
        return rows, UNKNOWN_WORD, int(words["begin"][known])
    rows = rows.first(num_rows)
    _find_histories(words, context, np.empty(context.order, np.int64), rows)
    return rows, fault, position


@kernel
def _scan_lines(text: Bytes, order: int, rows: Rows, words: Records) -> tuple[int, int, int, int]:
    """Read the scores and find the words. Returns the numbers of rows and words, a fault and its position."""
    row = count = position = history = history_bytes = 0
    while position < len(text):
        if is_separator(text[position]):
            position += 1
            continue
        rows.position[row] = position
        rows.cost[row], end = _read_cost(text, position)
        if math.isnan(rows.cost[row]):
            return row, count, BAD_SCORE, position
        position = skip_blanks(text, end)
        if row and is_repeated(text, history, position, history_bytes):
            rows.history[row], unread = _SAME_HISTORY, 1
            position = skip_blanks(text, position + history_bytes)
        else:
            rows.history[row], unread = _NEW_HISTORY, order
        for _ in range(unread):
            if is_line_end(text[position]):
                return row, count, TOO_FEW_WORDS, position
            words[count].begin = position
            words[count].key, end = scan_word(text, position)
            count, position = count + 1, skip_blanks(text, end)
        if unread > 1:
            history = words[count - unread].begin
            history_bytes = words[count - 1].begin - history
        rows.backoff[row] = 0
        if not is_line_end(text[position]):
            rows.backoff[row], end = _read_cost(text, position)
            if math.isnan(rows.backoff[row]):
                return row, count, BAD_BACKOFF, position
            position = skip_blanks(text, end)
            if not is_line_end(text[position]):
                return row, count, TOO_MANY_FIELDS, position
        row += 1
    return row, count, NO_FAULT, position


@kernel
def _find_histories(words: Records, context: Context, nodes: Ints, rows: Rows) -> None:
    """`nodes[n]` is the node of a row's first n words. The next history reuses those that it shares."""
    last, index, previous = context.order - 1, 0, 0
    nodes[0] = ROOT
    for row in range(len(rows.word)):
        if rows.history[row] == _NEW_HISTORY:
            is_same = row > 0
            for place in range(last):
                word = words[index + place].number
                is_same = is_same and word == words[previous + place].number
                if not is_same:
                    nodes[place + 1] = _extend(context, nodes[place], word, place)
            previous, index = index, index + last
        rows.word[row], index = words[index].number, index + 1
        rows.history[row] = IMPOSSIBLE if rows.word[row] == context.sentence_start else nodes[last]


@subkernel
def _read_cost(text: Bytes, position: int) -> tuple[float, int]:
    score, end = read_number(text, position)
    return math.nan if score > _LARGEST_SCORE else 0.0 - score * _LN_10, end


@subkernel
def _extend(context: Context, history: int, word: int, place: int) -> int:
    if word == context.sentence_end or (word == context.sentence_start and place > 0):
        return IMPOSSIBLE
    if history < 0:
        return history
    longer = find_child(context.shorter, history, word)
    return longer if longer >= 0 else ORPHAN - place
