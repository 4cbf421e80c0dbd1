"""Finds the separators in UTF-8 text. The text must end in a line end: that is what stops every scan."""

from typing import Any

import numpy as np

from graphpipe.types.arrays import Bytes

from .jit import subkernel

TAB, LINE_FEED, RETURN, SPACE = 9, 10, 13, 32
PART_BYTES = 8
_EACH_BYTE = np.uint64(0x0101010101010101)
_ONE, _TOP_BIT, _TOP_BYTE = np.uint64(1), np.uint64(7), np.uint64(56)


@subkernel
def is_line_end(byte: int) -> bool:
    return (byte == LINE_FEED) | (byte == RETURN)


@subkernel
def is_separator(byte: int | Bytes) -> Any:
    """Python may call it on a whole text."""
    return (byte == SPACE) | (byte == TAB) | (byte == LINE_FEED) | (byte == RETURN)


@subkernel
def skip_blanks(text: Bytes, position: int) -> int:
    while (text[position] == SPACE) | (text[position] == TAB):
        position += 1
    return position


@subkernel
def word_part(text: Bytes, begin: int) -> tuple[np.uint64, int]:
    """Up to 8 bytes of a word as a number, and how many they are. Fewer than 8 have a 1 above them.

    All are tested at once: a loop would mispredict where each word ends.
    """
    part = _bytes_at(text, begin)
    ends = _find(part, SPACE) | _find(part, TAB) | _find(part, LINE_FEED) | _find(part, RETURN)
    first_end = ends & (~ends + _ONE)
    before_end = first_end - _ONE
    length = np.int64((before_end & _EACH_BYTE) * _EACH_BYTE >> _TOP_BYTE)
    return part & before_end | first_end, int(length)


@subkernel
def is_repeated(text: Bytes, earlier: int, begin: int, length: int) -> bool:
    """Whether the bytes at `earlier`, of which none is a line end, stand at `begin` too."""
    for place in range(0, length, PART_BYTES):
        differences = _bytes_at(text, earlier + place) ^ _bytes_at(text, begin + place)
        if differences << np.uint64(8 * max(place + PART_BYTES - length, 0)):
            return False
    return True


@subkernel
def _find(part: np.uint64, byte: int) -> np.uint64:
    """A 1 in the lowest byte that equals this one, and none below it."""
    differences = part ^ _EACH_BYTE * np.uint64(byte)
    return ((differences - _EACH_BYTE) & ~differences) >> _TOP_BIT & _EACH_BYTE


@subkernel
def _bytes_at(text: Bytes, begin: int) -> np.uint64:
    if begin + PART_BYTES <= len(text):
        return _little_endian(text, begin, PART_BYTES)  # compiles to one load
    return _little_endian(text, begin, len(text) - begin)


@subkernel
def _little_endian(text: Bytes, begin: int, count: int) -> np.uint64:
    number = np.uint64(0)
    for place in range(count):
        number |= np.uint64(text[begin + place]) << np.uint64(8 * place)
    return number
