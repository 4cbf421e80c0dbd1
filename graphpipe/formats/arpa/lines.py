"""The kernel that parses n-gram lines: `log10(p) word... [log10(back-off)]`."""

import math
from typing import NamedTuple

import numpy as np

from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.kernels.numbers import read_number
from graphpipe.kernels.trie import find_child
from graphpipe.kernels.word_table import (
    WordTable,
    common_length,
    is_line_end,
    is_separator,
    read_word,
    skip_blanks,
)
from graphpipe.types.arrays import Bytes, Floats, Ints
from graphpipe.types.ngrams import ROOT, NgramTrie

NO_FAULT, BAD_SCORE, TOO_FEW_WORDS, UNKNOWN_WORD, BAD_BACKOFF, TOO_MANY_FIELDS = range(6)
# In place of a history: the n-gram cannot occur, or (ORPHAN - n) only its first n words are an n-gram.
IMPOSSIBLE = -1
ORPHAN = -2

_LN_10 = math.log(10)
_LARGEST_SCORE = 1e30


class Rows(NamedTuple):
    history: Ints
    word: Ints
    cost: Floats
    backoff: Floats
    position: Ints  # of the line in its block

    @staticmethod
    def empty(room: int) -> "Rows":
        return Rows(
            *(np.empty(room, kind) for kind in (np.int32, np.int32, np.float32, np.float32, np.int32))
        )


class Context(NamedTuple):
    """What the lines of one order are read against. Unigrams add their words to `words`."""

    order: int
    words: WordTable
    shorter: NgramTrie  # the lower orders
    sentence_start: int
    sentence_end: int


class LastHistory(NamedTuple):
    """By word of the history on the line before: its node, and the bytes up to and with its separator."""

    nodes: Ints
    lengths: Ints

    @staticmethod
    def empty(order: int) -> "LastHistory":
        return LastHistory(np.empty(order, np.int64), np.zeros(order, np.int64))


@kernel
def parse_lines(text: Bytes, context: Context, last: LastHistory, rows: Rows) -> tuple[int, int, int]:
    """Fill `rows`. Returns their number, then the first fault and the position of the field that has it."""
    count = position = last_begin = 0
    while position < len(text):
        if is_separator(text[position]):
            position += 1
            continue
        rows.position[count] = position
        rows.cost[count], end = _read_cost(text, position)
        if math.isnan(rows.cost[count]):
            return count, BAD_SCORE, position

        begin = skip_blanks(text, end)
        known = _count_known_words(text, last, last_begin, begin, context.order - 1)
        history, position, last_begin = ROOT, begin, begin
        if known:
            history, position = last.nodes[known - 1], skip_blanks(text, begin + last.lengths[known - 1])
        for place in range(known, context.order):
            if is_line_end(text[position]):
                return count, TOO_FEW_WORDS, position
            word, end = read_word(context.words, text, position, context.order == 1)
            if word < 0:
                return count, UNKNOWN_WORD, position
            if place < context.order - 1:
                history = _extend(context, history, word, place)
                last.nodes[place], last.lengths[place] = history, end + 1 - begin
            rows.word[count], position = word, skip_blanks(text, end)
        rows.history[count] = IMPOSSIBLE if rows.word[count] == context.sentence_start else history

        rows.backoff[count] = 0
        if not is_line_end(text[position]):
            rows.backoff[count], end = _read_cost(text, position)
            if math.isnan(rows.backoff[count]):
                return count, BAD_BACKOFF, position
            position = skip_blanks(text, end)
            if not is_line_end(text[position]):
                return count, TOO_MANY_FIELDS, position
        count += 1
    return count, NO_FAULT, position


@subkernel
def _count_known_words(text: Bytes, last: LastHistory, last_begin: int, begin: int, most: int) -> int:
    """Most files list n-grams in order, so a line begins with words that need no second look."""
    if most == 0 or last.lengths[0] == 0:
        return 0
    same = common_length(text, last_begin, text, begin, last.lengths[most - 1])
    known = 0
    for place in range(most):
        known += last.lengths[place] <= same
    return known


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
