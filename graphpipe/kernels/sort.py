"""Sorting by small integer keys, in linear time."""

import numpy as np

from graphpipe.types.arrays import Ints

from .jit import kernel


def sort_rows(rows: Ints, keys: Ints, num_keys: int) -> Ints:
    """`rows` (int32) in the order of `keys[rows]`. Rows with equal keys keep their order."""
    result = np.empty_like(rows)
    _counting_sort(rows, keys, np.zeros(num_keys + 1, np.int32), result)
    return result


@kernel
def _counting_sort(rows: Ints, keys: Ints, next_place: Ints, result: Ints) -> None:
    for row in rows:
        next_place[keys[row] + 1] += 1
    for key in range(1, len(next_place)):
        next_place[key] += next_place[key - 1]
    for row in rows:
        result[next_place[keys[row]]] = row
        next_place[keys[row]] += 1
