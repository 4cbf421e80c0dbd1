"""A hash table that numbers the words of UTF-8 text, which must end in a line end."""

from typing import NamedTuple

import numpy as np

from graphpipe.errors import LimitError
from graphpipe.types.arrays import Bytes, Ints, Records

from .jit import kernel, subkernel, wide
from .pair_table import first_slot, mixed
from .prefetch import AHEAD, prefetch
from .scanning import LINE_FEED, PART_BYTES, is_separator, word_part

# A word that is shorter than one part is its own key, so finding it compares no text.
_HASHED = np.uint64(1 << 63)
# A free slot has the key 0, which no word has. `offset` is that of the word in the table's text.
_SLOT = np.dtype((np.record, [("key", "u8"), ("number", "i4"), ("offset", "u4")]))
_MAX_TEXT_BYTES = 2**32 - 1
SCANNED_WORD = np.dtype((np.record, [("key", "u8"), ("number", "i4"), ("begin", "i4")]))


class WordTable(NamedTuple):
    """The `size[0]` words fill the first `text_size[0]` bytes of `text`, each before a line feed."""

    slots: Records
    text: Bytes
    size: Ints
    text_size: Ints

    @staticmethod
    def empty(words: int = 0, text_bytes: int = 0) -> "WordTable":
        if text_bytes > _MAX_TEXT_BYTES:
            raise LimitError("The distinct words take gigabytes.", "Check that spaces separate the words.")
        slots, text = np.zeros(2 << words.bit_length(), _SLOT), np.empty(text_bytes, np.uint8)
        return WordTable(slots, text, np.zeros(1, np.int64), np.zeros(1, np.int64))

    def with_room(self, words: int, text_bytes: int) -> "WordTable":
        """This table, or a larger copy, with room for more words. `text_bytes` counts their separators."""
        text = self.filled_text()
        if self.size[0] + words <= len(self.slots) // 2 and len(text) + text_bytes <= len(self.text):
            return self
        larger = WordTable.empty(int(self.size[0] + words), 2 * (len(text) + text_bytes))
        larger.add(text)
        return larger

    def add(self, text: Bytes) -> Ints:
        """The number of each word, where one separator follows each. There must be room for new ones."""
        numbers = np.empty(np.count_nonzero(is_separator(text)), np.int32)
        _add_words(self, text, numbers)
        return numbers

    def filled_text(self) -> Bytes:
        return self.text[: self.text_size[0]]

    def names(self) -> list[str]:
        return self.filled_text().tobytes().decode().split("\n")[:-1]


@subkernel
def scan_word(text: Bytes, begin: int) -> tuple[np.uint64, int]:
    """The key of the word at `begin`, and where it ends."""
    key, end, length = np.uint64(0), begin, PART_BYTES
    while length == PART_BYTES:
        part, length = word_part(text, end)
        key, end = mixed(key) + part, end + length
    return key | _HASHED * np.uint64(end - begin >= PART_BYTES), end


@subkernel
def read_word(table: WordTable, text: Bytes, begin: int, may_add: bool) -> tuple[int, int]:
    """The number of the word at `begin`, or -1 if it is new and may not be added; and where it ends."""
    key, end = scan_word(text, begin)
    return _number_word(table, text, begin, key, may_add), end


@kernel
def number_words(table: WordTable, text: Bytes, words: Records, may_add: bool) -> int:
    """Give each SCANNED_WORD its number. Returns how many have one: it stops at a word that is refused."""
    last = len(words) - 1
    for index in range(len(words)):
        prefetch(table.slots, first_slot(table.slots, words[min(index + 2 * AHEAD, last)].key))
        prefetch(table.text, table.slots[first_slot(table.slots, words[min(index + AHEAD, last)].key)].offset)
        word = words[index]
        word.number = _number_word(table, text, word.begin, word.key, may_add)
        if word.number < 0:
            return index
    return len(words)


@subkernel
def _number_word(table: WordTable, text: Bytes, begin: int, key: np.uint64, may_add: bool) -> int:
    place = first_slot(table.slots, key)
    while table.slots[place].key:
        slot = table.slots[place]
        if slot.key == key and (key < _HASHED or _is_same_word(table.text, slot.offset, text, begin)):
            return wide(slot.number)
        place = (place + 1) & (len(table.slots) - 1)
    if not may_add:
        return -1
    slot = table.slots[place]
    slot.key, slot.number, slot.offset = key, table.size[0], table.text_size[0]
    while not is_separator(text[begin]):
        table.text[table.text_size[0]] = text[begin]
        table.text_size[0] += 1
        begin += 1
    table.text[table.text_size[0]] = LINE_FEED
    table.text_size[0] += 1
    table.size[0] += 1
    return wide(slot.number)


@subkernel
def _is_same_word(known: Bytes, offset: int, text: Bytes, begin: int) -> bool:
    length = PART_BYTES
    while length == PART_BYTES:
        part, length = word_part(text, begin)
        if (part, length) != word_part(known, offset):
            return False
        offset, begin = offset + length, begin + length
    return True


@kernel
def _add_words(table: WordTable, text: Bytes, numbers: Ints) -> None:
    end = -1
    for index in range(len(numbers)):
        numbers[index], end = read_word(table, text, end + 1, True)
