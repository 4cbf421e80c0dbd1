"""OpenFst's binary files: the vector and const types, with or without embedded symbol tables."""

import struct
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from graphpipe.errors import InputError
from graphpipe.formats.symbol_table import symbols_of
from graphpipe.formats.text import open_bytes
from graphpipe.graphs.renumber import with_start_first
from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.types.arrays import Ints, Records, check_id_range, offsets_of
from graphpipe.types.fst import ARC, Fst, FstStream
from graphpipe.types.symbols import Symbols

MAGIC = struct.pack("<i", 2125659606)
INPUT_SORTED = 1 << 28
OUTPUT_SORTED = 1 << 30
_TABLE_MAGIC = 2125658996
_PROPERTIES_OF_TYPE = {"vector": 3, "const": 1}
_VERSION, _ALIGNED_VERSION = 2, 1
_HAS_INPUT_TABLE, _HAS_OUTPUT_TABLE, _IS_ALIGNED = 1, 2, 4
_ALIGNMENT = 16
_COUNTS = "<iiQqqq"  # version, flags, properties, start, states, arcs
# In 32-bit words: a state of a vector FST begins with its final cost and a 64-bit count of its arcs.
_STATE_WORDS = 3
_ARC_WORDS = 4
_CONST_STATE = np.dtype(
    (np.record, [("final", "<f4"), *((name, "<u4") for name in ("first", "size", "no_input", "no_output"))])
)

# The names of the input labels and of the output labels.
Tables = tuple[Symbols, Symbols]


class LabelledFst(NamedTuple):
    """A graph, and the names of its labels on each side where its file has them."""

    fst: Fst
    inputs: Symbols | None
    outputs: Symbols | None


def write_vector_fst(
    file: BinaryIO, graph: FstStream, properties: int = 0, tables: Tables | None = None
) -> int:
    """Write a vector FST and return its number of arcs. Readers trust `properties`, so they must hold."""
    file.write(_header("vector", properties, graph.num_states, 0, tables))
    num_arcs = 0
    for block in graph.blocks():
        body = np.empty(_STATE_WORDS * block.num_states + _ARC_WORDS * block.num_arcs, np.int32)
        _interleave(block.offsets, block.arcs.view(np.int32), block.finals.view(np.int32), body)
        file.write(body.data)
        num_arcs += block.num_arcs
    return num_arcs


def write_const_fst(
    file: BinaryIO, graph: FstStream, properties: int = 0, tables: Tables | None = None
) -> int:
    """Like `write_vector_fst`. All states come before all arcs, so the stream is read twice."""
    states, num_arcs = [], 0
    for block in graph.blocks():
        states.append(np.empty(block.num_states, _CONST_STATE))
        _describe_states(block, num_arcs, states[-1])
        num_arcs += block.num_arcs
    check_id_range(num_arcs, "arcs of a const FST")
    file.write(_header("const", properties, graph.num_states, num_arcs, tables))
    for described in states:
        file.write(described.view(np.uint8).data)
    for block in graph.blocks():
        file.write(block.arcs.view(np.uint8).data)
    return num_arcs


def read_vector_fst(path: Path) -> Fst:
    """Read a file that graphpipe or kaldifst wrote."""
    return read_binary_fst(path).fst


def read_binary_fst(path: Path) -> LabelledFst:
    with open_bytes(path) as file:
        source = _Source(path, file.read())
    source.require(source.take(len(MAGIC)) == MAGIC, "it does not begin as OpenFst's files do")
    fst_type, arc_type = source.string(), source.string()
    if fst_type not in _PROPERTIES_OF_TYPE or arc_type != "standard":
        raise InputError(
            path,
            None,
            f"this FST has the type {fst_type[:40]!r} and {arc_type[:40]!r} arcs.",
            "Convert it to a vector or const FST with standard arcs, or to text with fstprint.",
        )
    version, flags, _, start, num_states, num_arcs = source.unpack(_COUNTS)
    inputs = source.table() if flags & _HAS_INPUT_TABLE else None
    outputs = source.table() if flags & _HAS_OUTPUT_TABLE else None
    if fst_type == "vector":
        fst = _read_vector_body(source, num_states)
    else:
        is_aligned = version == _ALIGNED_VERSION or bool(flags & _IS_ALIGNED)
        fst = _read_const_body(source, num_states, num_arcs, _ALIGNMENT if is_aligned else 1)
    source.require(source.bytes_left == 0, "there are bytes after its last state")
    source.require(start < fst.num_states, "its start state does not exist")
    source.require(fst.arcs["target"].max(initial=-1) < fst.num_states, "an arc leads to no state")
    for field in ("ilabel", "olabel", "target"):
        source.require(fst.arcs[field].min(initial=0) >= 0, "an arc has a negative label or state")
    if start < 0:
        fst = Fst.from_arcs([], fst.arcs[:0], [])
    return LabelledFst(with_start_first(fst, start), inputs, outputs)


class _Source:
    """A file's bytes, read from the front. No count in the file is trusted."""

    def __init__(self, path: Path, content: bytes) -> None:
        self.path = path
        self.content = memoryview(content)
        self.position = 0

    @property
    def bytes_left(self) -> int:
        return len(self.content) - self.position

    def require(self, holds: Any, otherwise: str = "it is cut short") -> None:
        if not holds:
            raise InputError(self.path, None, f"this FST is damaged: {otherwise}.", "Copy or make it again.")

    def take(self, size: int) -> memoryview:
        self.require(0 <= size <= self.bytes_left)
        self.position += size
        return self.content[self.position - size : self.position]

    def unpack(self, layout: str) -> tuple[int, ...]:
        return struct.unpack(layout, self.take(struct.calcsize(layout)))

    def array(self, dtype: DTypeLike, count: int, alignment: int = 1) -> Records:
        self.take(-self.position % alignment)
        return np.frombuffer(self.take(count * np.dtype(dtype).itemsize), np.uint8).copy().view(dtype)

    def string(self) -> str:
        try:
            return str(self.take(*self.unpack("<i")), "utf-8")
        except UnicodeDecodeError as error:
            cause = "a name in this FST is not UTF-8."
            raise InputError(self.path, None, cause, "Compile it with UTF-8 symbol tables.") from error

    def table(self) -> Symbols:
        self.require(self.unpack("<i") == (_TABLE_MAGIC,), "a symbol table is missing")
        self.string()
        _, count = self.unpack("<qq")
        return symbols_of(self.path, ((None, self.string(), self.unpack("<q")[0]) for _ in range(count)))


def _read_vector_body(source: _Source, num_states: int) -> Fst:
    body = source.array(np.int32, source.bytes_left // 4)
    # A writer that cannot seek may leave the count unknown.
    room = len(body) // _STATE_WORDS if num_states == -1 else num_states
    source.require(0 <= room * _STATE_WORDS <= len(body))
    offsets = np.zeros(room + 1, np.int64)
    found = _find_states(body, offsets)
    source.require(found >= max(num_states, 0))
    fst = Fst(offsets[: found + 1], np.empty(offsets[found], ARC), np.empty(found, np.float32))
    source.require(_STATE_WORDS * found + _ARC_WORDS * fst.num_arcs == len(body), "its counts do not add up")
    _separate(body, fst.offsets, fst.arcs.view(np.int32), fst.finals.view(np.int32))
    return fst


def _read_const_body(source: _Source, num_states: int, num_arcs: int, alignment: int) -> Fst:
    states = source.array(_CONST_STATE, num_states, alignment)
    arcs = source.array(ARC, num_arcs, alignment)
    offsets = offsets_of(states["size"])
    adds_up = offsets[-1] == num_arcs and np.array_equal(offsets[:-1], states["first"])
    source.require(adds_up, "its counts do not add up")
    return Fst(offsets, arcs, states["final"].copy())


def _header(fst_type: str, properties: int, num_states: int, num_arcs: int, tables: Tables | None) -> bytes:
    flags = _HAS_INPUT_TABLE | _HAS_OUTPUT_TABLE if tables else 0
    properties |= _PROPERTIES_OF_TYPE[fst_type]
    counts = struct.pack(_COUNTS, _VERSION, flags, properties, 0, num_states, num_arcs)
    return b"".join([MAGIC, _string(fst_type), _string("standard"), counts, *map(_table, tables or ())])


def _table(symbols: Symbols) -> bytes:
    head = struct.pack("<i", _TABLE_MAGIC) + _string("symbols") + struct.pack("<qq", *[len(symbols)] * 2)
    return head + b"".join(_string(name) + struct.pack("<q", i) for i, name in enumerate(symbols.names))


def _string(text: str) -> bytes:
    return struct.pack("<i", len(encoded := text.encode())) + encoded


@kernel
def _interleave(offsets: Ints, arc_words: Ints, final_words: Ints, body: Ints) -> None:
    for state in range(len(final_words)):
        begin, end = offsets[state], offsets[state + 1]
        head = _STATE_WORDS * state + _ARC_WORDS * begin
        body[head], body[head + 1], body[head + 2] = final_words[state], end - begin, 0
        _copy_arcs(arc_words, _ARC_WORDS * begin, body, head + _STATE_WORDS, end - begin)


@subkernel
def _copy_arcs(source: Ints, read_at: int, target: Ints, write_at: int, count: int) -> None:
    # Unsigned, so that Numba does not test each index for being negative.
    for arc in range(count):
        reading, writing = np.uint64(read_at + _ARC_WORDS * arc), np.uint64(write_at + _ARC_WORDS * arc)
        for word in range(np.uint64(_ARC_WORDS)):
            target[writing + word] = source[reading + word]


@kernel
def _find_states(body: Ints, offsets: Ints) -> int:
    """Fill in the offsets of as many states as the body holds whole, and return their number."""
    for state in range(len(offsets) - 1):
        head = _STATE_WORDS * state + _ARC_WORDS * offsets[state]
        if head + _STATE_WORDS > len(body):
            return state
        size = np.int64(body[head + 1])
        if size < 0 or body[head + 2] != 0 or head + _STATE_WORDS + _ARC_WORDS * size > len(body):
            return state
        offsets[state + 1] = offsets[state] + size
    return len(offsets) - 1


@kernel
def _separate(body: Ints, offsets: Ints, arc_words: Ints, final_words: Ints) -> None:
    for state in range(len(final_words)):
        begin, end = offsets[state], offsets[state + 1]
        head = _STATE_WORDS * state + _ARC_WORDS * begin
        final_words[state] = body[head]
        _copy_arcs(body, head + _STATE_WORDS, arc_words, _ARC_WORDS * begin, end - begin)


@kernel
def _describe_states(block: Fst, arcs_before: int, states: Records) -> None:
    for state in range(len(states)):
        begin, end = block.offsets[state], block.offsets[state + 1]
        described = states[state]
        described.final, described.first = block.finals[state], arcs_before + begin
        described.size, described.no_input, described.no_output = end - begin, 0, 0
        for index in range(begin, end):
            described.no_input += block.arcs[index].ilabel == 0
            described.no_output += block.arcs[index].olabel == 0
