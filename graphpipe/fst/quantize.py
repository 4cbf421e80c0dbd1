"""When two costs count as equal."""

from typing import Any

import numpy as np

from graphpipe.kernels.jit import subkernel

_STEPS_PER_NAT = 2.0**16
# Keeps a cost's steps within 64 bits.
_HIGHEST_COST = 1e12


@subkernel
def quantized(cost: Any) -> Any:
    """The nearest number of steps, of one cost in a kernel or of a whole array outside."""
    return np.int64(np.rint(np.maximum(np.minimum(cost, _HIGHEST_COST), -_HIGHEST_COST) * _STEPS_PER_NAT))
