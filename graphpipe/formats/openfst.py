"""OpenFst's binary files, in the `standard` arc type."""

import struct
from pathlib import Path
from typing import BinaryIO

import numpy as np

from graphpipe.kernels.jit import kernel
from graphpipe.types.arrays import Ints
from graphpipe.types.fst import ARC, Fst, FstStream

MAGIC = 2125659606
INPUT_SORTED = 1 << 28
OUTPUT_SORTED = 1 << 30
_VECTOR_PROPERTIES = 3
_VERSION = 2
# In 32-bit words: a state begins with its final cost and a 64-bit count of its arcs.
_STATE_WORDS = 3
_ARC_WORDS = 4


def write_vector_fst(file: BinaryIO, graph: FstStream, properties: int = 0) -> int:
    """Write a vector FST and return its number of arcs. Readers trust `properties`, so they must hold."""
    file.write(_header(graph.num_states, properties))
    num_arcs = 0
    for block in graph.blocks():
        body = np.empty(_STATE_WORDS * block.num_states + _ARC_WORDS * block.num_arcs, np.int32)
        _interleave(block.offsets, block.arcs.view(np.int32), block.finals.view(np.int32), body)
        file.write(body.data)
        num_arcs += block.num_arcs
    return num_arcs


def read_vector_fst(path: Path) -> Fst:
    """Read a file that kaldifst wrote."""
    size = len(_header(0, 0))
    with path.open("rb") as file:
        start, num_states, _ = struct.unpack("<3q", file.read(size)[-24:])
        body = np.fromfile(file, np.int32)
    num_arcs = (len(body) - _STATE_WORDS * num_states) // _ARC_WORDS
    fst = Fst(np.zeros(num_states + 1, np.int64), np.empty(num_arcs, ARC), np.empty(num_states, np.float32))
    _separate(body, fst.offsets, fst.arcs.view(np.int32), fst.finals.view(np.int32))
    return with_start_first(fst, start)


def with_start_first(fst: Fst, start: int) -> Fst:
    """Swap the numbers of the start state and state 0."""
    if start <= 0:
        return fst
    swapped = np.arange(fst.num_states, dtype=np.int32)
    swapped[[0, start]] = start, 0
    result = Fst.from_arcs(swapped[fst.sources()], fst.arcs, fst.finals[swapped])
    result.arcs["target"] = swapped[result.arcs["target"]]
    return result


def _header(num_states: int, properties: int) -> bytes:
    names = b"".join(struct.pack("<i", len(name)) + name for name in (b"vector", b"standard"))
    counts = struct.pack("<iiQqqq", _VERSION, 0, _VECTOR_PROPERTIES | properties, 0, num_states, 0)
    return struct.pack("<i", MAGIC) + names + counts


@kernel
def _interleave(offsets: Ints, arc_words: Ints, final_words: Ints, body: Ints) -> None:
    for state in range(len(final_words)):
        shift = _STATE_WORDS * (state + 1)
        head = shift - _STATE_WORDS + _ARC_WORDS * offsets[state]
        body[head], body[head + 1], body[head + 2] = (
            final_words[state],
            offsets[state + 1] - offsets[state],
            0,
        )
        for word in range(_ARC_WORDS * offsets[state], _ARC_WORDS * offsets[state + 1]):
            body[shift + word] = arc_words[word]


@kernel
def _separate(body: Ints, offsets: Ints, arc_words: Ints, final_words: Ints) -> None:
    for state in range(len(final_words)):
        shift = _STATE_WORDS * (state + 1)
        head = shift - _STATE_WORDS + _ARC_WORDS * offsets[state]
        final_words[state] = body[head]
        offsets[state + 1] = offsets[state] + body[head + 1]
        for word in range(_ARC_WORDS * offsets[state], _ARC_WORDS * offsets[state + 1]):
            arc_words[word] = body[shift + word]
