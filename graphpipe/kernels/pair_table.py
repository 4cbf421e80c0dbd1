"""A hash table that numbers pairs of 32-bit integers in the order in which they first appear."""

from typing import NamedTuple

import numpy as np

from graphpipe.types.arrays import Ints, Records

from .jit import kernel, subkernel
from .prefetch import AHEAD, prefetch

_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


class PairTable(NamedTuple):
    """Pair `n` is `pairs[n]`, for n below `size[0]`. A kernel must not add more than there is room for."""

    slots: Ints  # a pair's number plus one, or 0 where free
    pairs: Ints
    size: Ints

    @staticmethod
    def empty(room: int) -> "PairTable":
        slots = np.zeros(1 << (2 * room).bit_length(), np.int32)
        return PairTable(slots, np.empty((len(slots) // 2, 2), np.int32), np.zeros(1, np.int64))

    def with_room(self, extra: int) -> "PairTable":
        """This table, or a larger copy of it, with room for `extra` more pairs."""
        if self.size[0] + extra <= len(self.pairs):
            return self
        larger = PairTable.empty(int(self.size[0] + extra))
        larger.add(self.filled())
        return larger

    def add(self, pairs: Ints) -> Ints:
        """The number of each pair. There must be room for those that are new."""
        numbers = np.empty(len(pairs), np.int32)
        _add_pairs(self, pairs, numbers)
        return numbers

    def filled(self) -> Ints:
        return self.pairs[: self.size[0]]


@subkernel
def mixed(key: np.uint64) -> np.uint64:
    return (key ^ (key >> np.uint64(29))) * _GOLDEN_RATIO


@subkernel
def first_slot(slots: Ints | Records, key: np.uint64) -> int:
    """Where the search for a key begins, in a table whose size is a power of two."""
    return int(np.int64(mixed(key) >> np.uint64(32))) & (len(slots) - 1)


@subkernel
def home_slot(table: PairTable, first: int, second: int) -> int:
    return first_slot(table.slots, np.uint64(np.int64(first)) * _GOLDEN_RATIO + np.uint64(np.int64(second)))


@subkernel
def _slot_of(table: PairTable, first: int, second: int) -> int:
    slot = home_slot(table, first, second)
    while table.slots[slot]:
        number = table.slots[slot] - 1
        if table.pairs[number, 0] == first and table.pairs[number, 1] == second:
            break
        slot = (slot + 1) & (len(table.slots) - 1)
    return slot


@subkernel
def find_pair(table: PairTable, first: int, second: int) -> int:
    """The pair's number, or -1."""
    return table.slots[_slot_of(table, first, second)] - 1


@subkernel
def number_pair(table: PairTable, first: int, second: int) -> int:
    """The pair's number. A new pair is added."""
    slot = _slot_of(table, first, second)
    if not table.slots[slot]:
        table.pairs[table.size[0], 0] = first
        table.pairs[table.size[0], 1] = second
        table.size[0] += 1
        table.slots[slot] = table.size[0]
    return table.slots[slot] - 1


@kernel
def _add_pairs(table: PairTable, pairs: Ints, numbers: Ints) -> None:
    for index in range(len(pairs)):
        if index + AHEAD < len(pairs):
            prefetch(table.slots, home_slot(table, pairs[index + AHEAD, 0], pairs[index + AHEAD, 1]))
        numbers[index] = number_pair(table, pairs[index, 0], pairs[index, 1])
