"""Names and helpers for flat arrays, and for ragged rows kept as one array and a table of offsets."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from graphpipe.errors import LimitError

# The element types are left open because kernels mix array elements freely with Python numbers.
Ints = NDArray[Any]
Floats = NDArray[Any]
Flags = NDArray[Any]
Bytes = NDArray[Any]
Records = NDArray[Any]

MAX_ID = 2**31 - 2


def check_id_range(count: int, what: str) -> None:
    if count > MAX_ID:
        raise LimitError(
            f"{count:,} {what} are more than 32-bit ids can number (limit {MAX_ID:,}).",
            "Prune the LM with lm.prune, or lower lm.order.",
        )


def offsets_of(sizes: Ints) -> Ints:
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
    """Collects blocks in one array that grows in place, so the result is never in memory twice."""

    def __init__(self, dtype: DTypeLike) -> None:
        self._items = np.empty(0, dtype)

    def __len__(self) -> int:
        return len(self._items)

    def append(self, block: NDArray[Any]) -> None:
        size = len(self._items)
        self._items.resize(size + len(block), refcheck=False)
        # As bytes, because NumPy copies records field by field.
        self._items[size:].view(np.uint8)[:] = np.ascontiguousarray(block, self._items.dtype).view(np.uint8)

    def finish(self) -> NDArray[Any]:
        """Hand the array over. It could move if it grew again, so this object starts afresh."""
        items, self._items = self._items, np.empty(0, self._items.dtype)
        return items
