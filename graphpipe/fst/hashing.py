"""64-bit hashes, in kernels or on whole arrays. A sum of them stands for a set."""

from typing import Any

import numpy as np

from graphpipe.kernels.jit import subkernel
from graphpipe.types.arrays import Ints, Records

# Costs that agree to one such step count as equal.
COST_STEPS = 2.0**16
# Keeps a cost's steps within 64 bits.
HIGHEST_COST = 1e12

_MULTIPLIER = np.uint64(0xD6E8FEB86659FD93)
_HALF = np.uint64(32)


@subkernel
def mixed(first: Any, second: Any) -> Any:
    """Both arguments are uint64."""
    value = (first + np.uint64(1)) * _MULTIPLIER
    value = ((value ^ (value >> _HALF)) + second) * _MULTIPLIER
    value = (value ^ (value >> _HALF)) * _MULTIPLIER
    return value ^ (value >> _HALF)


@subkernel
def cost_key(cost: Any) -> Any:
    """`cost` is float64."""
    steps = np.rint(np.maximum(np.minimum(cost, HIGHEST_COST), -HIGHEST_COST) * COST_STEPS)
    return np.uint64(np.int64(steps))


def arc_keys(arcs: Records) -> Ints:
    """Of each arc's labels and cost."""
    labels = mixed(arcs["ilabel"].astype(np.uint64), arcs["olabel"].astype(np.uint64))
    return mixed(labels, cost_key(arcs["cost"].astype(float)))


def state_keys(own: Ints, offsets: Ints, of_arcs: Ints, of_targets: Ints) -> Ints:
    """Of each state's own key and its arcs, in whatever order they are."""
    running_sums = np.zeros(len(of_arcs) + 1, np.uint64)
    np.cumsum(mixed(of_arcs, of_targets.astype(np.uint64, copy=False)), out=running_sums[1:])
    return mixed(own, np.diff(running_sums[offsets]))
