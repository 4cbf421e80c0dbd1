"""Kernels that cut the lines of a text FST into fields, and turn fields into numbers."""

from typing import NamedTuple

import numpy as np

from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.kernels.pair_table import PairTable, number_pair
from graphpipe.types.arrays import MAX_ID, Bytes, Floats, Ints

MAX_FIELDS = 5
NOT_AN_ID = -1
NO_NAME = -1
_NEWLINE, _TAB, _SPACE, _PLUS, _MINUS, _POINT, _ZERO, _NINE, _E = b"\n\t +-.09e"
_LOWER_CASE = 32
_INFINITY = tuple(b"infinity")


class Lines(NamedTuple):
    """What each line holds, if its fields are read as numbers."""

    size: Ints  # the number of fields, or MAX_FIELDS + 1 for any more
    ids: Ints  # the first four fields, NOT_AN_ID where they are not whole numbers
    last: Floats  # the last field, NaN where it is not a number

    @staticmethod
    def empty(count: int) -> "Lines":
        return Lines(np.zeros(count, np.int8), np.zeros((count, 4), np.int32), np.zeros(count, np.float32))


@subkernel
def _next_field(text: Bytes, position: int) -> tuple[int, int]:
    """The span of the line's next field. It is empty at the line's end."""
    while text[position] == _SPACE or text[position] == _TAB:
        position += 1
    end = position
    while text[end] != _SPACE and text[end] != _TAB and text[end] != _NEWLINE:
        end += 1
    return position, end


@subkernel
def _whole_number(text: Bytes, begin: int, end: int) -> int:
    value = 0
    for position in range(begin, end):
        value = 10 * value + np.int64(text[position]) - _ZERO
        if not _ZERO <= text[position] <= _NINE or value > MAX_ID:
            return NOT_AN_ID
    return value if end > begin else NOT_AN_ID


@subkernel
def _sign(text: Bytes, position: int) -> tuple[int, int]:
    """The sign that stands here, and where the digits begin."""
    if text[position] == _MINUS:
        return -1, position + 1
    return 1, position + (text[position] == _PLUS)


@subkernel
def _spells_infinity(text: Bytes, begin: int, end: int) -> bool:
    matches = end - begin == 3 or end - begin == len(_INFINITY)
    for position in range(begin, end):
        matches = matches and text[position] | _LOWER_CASE == _INFINITY[position - begin]
    return matches


@subkernel
def _real_number(text: Bytes, begin: int, end: int) -> float:
    sign, begin = _sign(text, begin)
    digits, value, exponent, has_point = 0, 0.0, 0, False
    for position in range(begin, end):
        if _ZERO <= text[position] <= _NINE:
            digits, value = digits + 1, 10 * value + (np.int64(text[position]) - _ZERO)
            exponent -= has_point
        elif text[position] == _POINT and not has_point:
            has_point = True
        elif text[position] | _LOWER_CASE == _E and digits:
            exponent_sign, first_digit = _sign(text, position + 1)
            written = _whole_number(text, first_digit, end)
            if written == NOT_AN_ID:
                return np.nan
            exponent += exponent_sign * written
            break
        else:
            return sign * np.inf if _spells_infinity(text, begin, end) else np.nan
    return sign * value * 10.0 ** min(exponent, 300) if digits else np.nan


@kernel
def read_numbers(text: Bytes, lines: Lines) -> None:
    """Each line of `text` must end with a line feed."""
    position = 0
    for line in range(len(lines.size)):
        size, last_begin, last_end = 0, position, position
        begin, position = _next_field(text, position)
        while begin < position:
            if size < 4:
                lines.ids[line, size] = _whole_number(text, begin, position)
            size, last_begin, last_end = size + 1, begin, position
            begin, position = _next_field(text, position)
        lines.size[line] = min(size, MAX_FIELDS + 1)
        lines.last[line] = _real_number(text, last_begin, last_end)
        position += 1


@kernel
def read_names(text: Bytes, num_labels: int, trie: PairTable, labels: Ints) -> None:
    """Number the labels of each line by their nodes in a trie of (parent, byte)."""
    position = 0
    for line in range(len(labels)):
        field = 0
        begin, position = _next_field(text, position)
        while begin < position:
            if 2 <= field < 2 + num_labels:
                node = NO_NAME
                for index in range(begin, position):
                    node = number_pair(trie, node + 1, np.int64(text[index]))
                labels[line, field - 2] = node
            field += 1
            begin, position = _next_field(text, position)
        position += 1
