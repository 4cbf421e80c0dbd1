"""Names and helpers for flat arrays, and for ragged rows kept as one array and a table of offsets."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from graphpipe.errors import LimitError

# The widths are left open, because most kernels take any.
Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Records = NDArray[np.void]

MAX_ID = 2**31 - 2


def check_id_range(count: int, what: str) -> None:
    if count > MAX_ID:
        raise LimitError(
            f"{count:,} {what} are more than 32-bit ids can number (limit {MAX_ID:,}).",
            "Prune the LM with lm.prune, or lower lm.order.",
        )


def dtype_of_description(description: Any) -> np.dtype[Any]:
    """The reverse of NumPy's dtype_to_descr, with records that kernels can take."""
    if isinstance(description, str):
        return np.dtype(description)
    return np.dtype((np.record, [tuple(field) for field in description]))


def offsets_of(sizes: Ints | Flags) -> Ints:
    """Where each row begins, and then where the last one ends."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def row_of_items(offsets: Ints) -> Ints:
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))


def gather_rows(offsets: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """The offsets of the given rows laid end to end, and the old index of each of their items."""
    sizes = offsets[rows + 1] - offsets[rows]
    gathered = offsets_of(sizes)
    return gathered, np.repeat(offsets[rows] - gathered[:-1], sizes) + np.arange(gathered[-1])


class GrowingArray:
    """Collects blocks in one array. Room that is never filled costs no memory, so be generous with it."""

    def __init__(self, dtype: DTypeLike, items: Sequence[Any] = (), room: int = 0) -> None:
        self._room = np.empty(room, dtype)
        self._size = 0
        self.append(np.array(list(items), dtype))

    def __len__(self) -> int:
        return self._size

    @property
    def items(self) -> NDArray[Any]:
        return self._room[: self._size]

    def append(self, block: NDArray[Any]) -> None:
        _copy(block, self.extend_by(len(block)))

    def extend_by(self, count: int) -> NDArray[Any]:
        """The new items, for the caller to fill before the array grows again."""
        if self._size + count > len(self._room):
            items, self._room = self.items, np.empty(2 * (self._size + count), self._room.dtype)
            _copy(items, self._room[: self._size])
        self._size += count
        return self._room[self._size - count : self._size]

    def truncate(self, size: int) -> None:
        self._size = size

    def finish(self) -> NDArray[Any]:
        """Hand the array over, and start afresh."""
        items, self._room, self._size = self.items, np.empty(0, self._room.dtype), 0
        return items


def _copy(source: NDArray[Any], target: NDArray[Any]) -> None:
    # As bytes, because NumPy copies records field by field.
    target.view(np.uint8)[:] = np.ascontiguousarray(source, target.dtype).view(np.uint8)
