"""The layout of OpenFst's binary files, which their reader and their writer share."""

import struct

import numpy as np

from graphpipe.kernels.jit import subkernel
from graphpipe.types.arrays import Ints
from graphpipe.types.symbols import Symbols

MAGIC = struct.pack("<i", 2125659606)
INPUT_SORTED = 1 << 28
OUTPUT_SORTED = 1 << 30
TABLE_MAGIC = 2125658996
ADD_ON_MAGIC = 446681434
PROPERTIES_OF_TYPE = {"vector": 3, "const": 1}
VERSION, ALIGNED_VERSION = 2, 1
HAS_INPUT_TABLE, HAS_OUTPUT_TABLE, IS_ALIGNED = 1, 2, 4
ALIGNMENT = 16
COUNTS = "<iiQqqq"  # version, flags, properties, start, states, arcs
# In 32-bit words: a state of a vector FST begins with its final cost and a 64-bit count of its arcs.
STATE_WORDS = 3
ARC_WORDS = 4
CONST_STATE = np.dtype(
    (np.record, [("final", "<f4"), *((name, "<u4") for name in ("first", "size", "no_input", "no_output"))])
)

# The names of the input labels and of the output labels.
Tables = tuple[Symbols, Symbols]


@subkernel
def copy_arcs(source: Ints, read_at: int, target: Ints, write_at: int, count: int) -> None:
    for word in range(ARC_WORDS * count):
        target[write_at + word] = source[read_at + word]
