"""A hash table that numbers the words of UTF-8 text, and the scanning that goes with it.

The text must end in a line end: that is what stops every scan.
"""

from typing import NamedTuple

import numpy as np

from graphpipe.types.arrays import Bytes, Ints

from .jit import kernel, subkernel
from .pair_table import first_slot

TAB, LINE_FEED, RETURN, SPACE = 9, 10, 13, 32
# A word of up to this many bytes is its own key, so finding it compares no text.
_PACKED_BYTES = 7
_FNV_PRIME = np.uint64(0x100000001B3)


class WordTable(NamedTuple):
    """Word n is `text[offsets[n]:offsets[n + 1] - 1]`, for n below `size[0]`. A line feed follows each."""

    slots: Ints  # a word's number plus one, or 0 where free
    keys: Ints
    offsets: Ints
    text: Bytes
    size: Ints

    @staticmethod
    def empty(words: int = 0, text_bytes: int = 0) -> "WordTable":
        slots = np.zeros(2 << words.bit_length(), np.int32)
        keys, offsets = np.empty(len(slots) // 2, np.uint64), np.zeros(len(slots) // 2 + 1, np.int64)
        return WordTable(slots, keys, offsets, np.empty(text_bytes, np.uint8), np.zeros(1, np.int64))

    def with_room(self, words: int, text_bytes: int) -> "WordTable":
        """This table, or a larger copy, with room for more words. `text_bytes` counts their separators."""
        text = self.filled_text()
        if self.size[0] + words <= len(self.keys) and len(text) + text_bytes <= len(self.text):
            return self
        larger = WordTable.empty(int(self.size[0] + words), 2 * (len(text) + text_bytes))
        _add_words(larger, text)
        return larger

    def filled_text(self) -> Bytes:
        return self.text[: self.offsets[self.size[0]]]

    def names(self) -> list[str]:
        return self.filled_text().tobytes().decode().split("\n")[:-1]


@subkernel
def is_line_end(byte: int) -> bool:
    return (byte == LINE_FEED) | (byte == RETURN)


@subkernel
def is_separator(byte: int) -> bool:
    return (byte == SPACE) | (byte == TAB) | (byte == LINE_FEED) | (byte == RETURN)


@subkernel
def skip_blanks(text: Bytes, position: int) -> int:
    while (text[position] == SPACE) | (text[position] == TAB):
        position += 1
    return position


@subkernel
def common_length(first: Bytes, first_begin: int, second: Bytes, second_begin: int, limit: int) -> int:
    index = 0
    while index < limit and first[first_begin + index] == second[second_begin + index]:
        index += 1
    return index


@subkernel
def read_word(table: WordTable, text: Bytes, begin: int, may_add: bool) -> tuple[int, int]:
    """The number of the word at `begin`, or -1 if it is new and may not be added; and where it ends."""
    end, key = begin, np.uint64(1)
    while not is_separator(text[end]):
        key = key * (np.uint64(256) if end - begin < _PACKED_BYTES else _FNV_PRIME) + np.uint64(text[end])
        end += 1
    length = end - begin
    key |= np.uint64(length > _PACKED_BYTES) << np.uint64(63)
    slot = first_slot(table.slots, key)
    while table.slots[slot]:
        number = table.slots[slot] - 1
        if table.keys[number] == key and (
            length <= _PACKED_BYTES or _is_word(table, number, text, begin, end)
        ):
            return number, end
        slot = (slot + 1) & (len(table.slots) - 1)
    if not may_add:
        return -1, end
    number = table.size[0]
    for index in range(length):
        table.text[table.offsets[number] + index] = text[begin + index]
    table.text[table.offsets[number] + length] = LINE_FEED
    table.offsets[number + 1] = table.offsets[number] + length + 1
    table.keys[number], table.slots[slot], table.size[0] = key, number + 1, number + 1
    return number, end


@subkernel
def _is_word(table: WordTable, number: int, text: Bytes, begin: int, end: int) -> bool:
    known = table.offsets[number]
    same_length = table.offsets[number + 1] - known - 1 == end - begin
    return same_length and common_length(table.text, known, text, begin, end - begin) == end - begin


@kernel
def _add_words(table: WordTable, text: Bytes) -> None:
    position = 0
    while position < len(text):
        position = read_word(table, text, position, True)[1] + 1
