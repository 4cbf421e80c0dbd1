"""64-bit hashes, in kernels or on whole arrays. A sum of them stands for a set."""

from typing import Any

import numpy as np

from graphpipe.kernels.jit import subkernel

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
