"""Binary search for kernels."""

from graphpipe.types.arrays import Ints

from .jit import subkernel


@subkernel
def lower_bound(values: Ints, begin: int, end: int, wanted: int) -> int:
    """The first index in the sorted span whose value is not below `wanted`, or `end`."""
    size = end - begin
    if size == 0:
        return end
    # Halving a size, not moving two ends, compiles to a loop without a branch to mispredict.
    while size > 1:
        half = size >> 1
        begin += half * (values[begin + half - 1] < wanted)
        size -= half
    return begin + (values[begin] < wanted)


@subkernel
def find_sorted(values: Ints, begin: int, end: int, wanted: int) -> int:
    """The index of `wanted` in the sorted span, or -1."""
    index = lower_bound(values, begin, end, wanted)
    return index if index < end and values[index] == wanted else -1
