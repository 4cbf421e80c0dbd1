"""Kernels that cut the lines of a text FST into fields, and turn fields into numbers."""

from typing import NamedTuple

import numpy as np

from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.kernels.numbers import read_number
from graphpipe.kernels.word_table import WordTable, is_separator, read_word, skip_blanks
from graphpipe.types.arrays import MAX_ID, Bytes, Floats, Ints

MAX_FIELDS = 5
NOT_AN_ID = -1
NO_NAME = -1
_ZERO, _NINE = b"09"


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
    position = end = skip_blanks(text, position)
    while not is_separator(text[end]):
        end += 1
    return position, end


@subkernel
def _whole_number(text: Bytes, begin: int, end: int) -> int:
    value = np.int64(0)
    for position in range(begin, end):
        value = 10 * value + np.int64(text[position]) - _ZERO
        if not _ZERO <= text[position] <= _NINE or value > MAX_ID:
            return NOT_AN_ID
    return int(value)


@kernel
def read_numbers(text: Bytes, lines: Lines) -> None:
    """Each line of `text` must end with a line feed."""
    position = 0
    for line in range(len(lines.size)):
        size, last_begin = 0, position
        begin, position = _next_field(text, position)
        while begin < position:
            if size < 4:
                lines.ids[line, size] = _whole_number(text, begin, position)
            size, last_begin = size + 1, begin
            begin, position = _next_field(text, position)
        lines.size[line] = min(size, MAX_FIELDS + 1)
        lines.last[line] = read_number(text, last_begin)[0]
        position += 1


@kernel
def read_names(text: Bytes, num_labels: int, names: WordTable, labels: Ints) -> None:
    """Number the labels of each line by `names`, which must have room for them all."""
    position = 0
    for line in range(len(labels)):
        field = 0
        begin, position = _next_field(text, position)
        while begin < position:
            if 2 <= field < 2 + num_labels:
                labels[line, field - 2] = read_word(names, text, begin, True)[0]
            field += 1
            begin, position = _next_field(text, position)
        position += 1
