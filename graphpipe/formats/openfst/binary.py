"""Reads OpenFst's binary files: the vector and const types, with or without symbol tables."""

import struct
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from graphpipe.errors import InputError
from graphpipe.formats.symbol_table import Entry, symbols_of
from graphpipe.formats.text import open_bytes
from graphpipe.fst.renumber import with_start_first
from graphpipe.kernels.jit import kernel
from graphpipe.types.arrays import Ints, offsets_of
from graphpipe.types.fst import ARC, Fst
from graphpipe.types.symbols import Symbols

from . import layout
from .layout import ARC_WORDS, STATE_WORDS, copy_arcs


class LabelledFst(NamedTuple):
    """A graph, and the names of its labels on each side where its file has them."""

    fst: Fst
    inputs: Symbols | None
    outputs: Symbols | None


class Header(NamedTuple):
    fst_type: str
    arc_type: str
    alignment: int
    start: int
    num_states: int
    num_arcs: int
    tables: tuple[list[Entry] | None, list[Entry] | None]  # of the inputs and of the outputs


def read_vector_fst(path: Path) -> Fst:
    """Read a file that graphpipe or kaldifst wrote."""
    return read_binary_fst(path).fst


def read_binary_fst(path: Path) -> LabelledFst:
    source = _Source(path)
    header = _read_header(source)
    fst = _read_body(source, header)
    source.require(source.bytes_left == 0, "there are bytes after its last state")
    inputs, outputs = (None if table is None else symbols_of(path, table) for table in header.tables)
    return LabelledFst(fst, inputs, outputs)


def read_header(path: Path) -> Header:
    """Of an FST of any type."""
    return _read_header(_Source(path))


def read_lookahead_fst(path: Path) -> Fst:
    """A plain FST, or one inside the wrapper of a lookahead type, whose own data is left unread."""
    source = _Source(path)
    header = _read_header(source)
    if header.fst_type.endswith("_lookahead"):
        source.require(source.unpack("<i") == (layout.ADD_ON_MAGIC,), "it wraps no graph")
        header = _read_header(source)
    return _read_body(source, header)


def _read_header(source: "_Source") -> Header:
    source.require(source.take(len(layout.MAGIC)) == layout.MAGIC, "it does not begin as OpenFst's files do")
    fst_type, arc_type = source.string(), source.string()
    version, flags, _, start, num_states, num_arcs = source.unpack(layout.COUNTS)
    inputs = source.table() if flags & layout.HAS_INPUT_TABLE else None
    outputs = source.table() if flags & layout.HAS_OUTPUT_TABLE else None
    alignment = layout.ALIGNMENT if version == layout.ALIGNED_VERSION or flags & layout.IS_ALIGNED else 1
    return Header(fst_type, arc_type, alignment, start, num_states, num_arcs, (inputs, outputs))


def _read_body(source: "_Source", header: Header) -> Fst:
    fst_type, arc_type, alignment, start, num_states, num_arcs, _ = header
    if fst_type not in layout.PROPERTIES_OF_TYPE or arc_type != "standard":
        cause = f"this FST has the type {fst_type[:40]!r} and {arc_type[:40]!r} arcs."
        remedy = "Convert it to a vector or const FST with standard arcs, or to text with fstprint."
        raise InputError(source.path, None, cause, remedy)
    if fst_type == "vector":
        fst = _read_vector_body(source, num_states)
    else:
        fst = _read_const_body(source, num_states, num_arcs, alignment)
    source.require(start < fst.num_states, "its start state does not exist")
    source.require(fst.arcs["target"].max(initial=-1) < fst.num_states, "an arc leads to no state")
    for field in ("ilabel", "olabel", "target"):
        source.require(fst.arcs[field].min(initial=0) >= 0, "an arc has a negative label or state")
    if start < 0:
        fst = Fst.from_arcs([], fst.arcs[:0], [])
    return with_start_first(fst, start)


class _Source:
    """A file's bytes, read from the front. No count in the file is trusted."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with open_bytes(path) as file:
            self.content = memoryview(file.read())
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

    def unpack(self, fields: str) -> tuple[int, ...]:
        return struct.unpack(fields, self.take(struct.calcsize(fields)))

    def array(self, dtype: DTypeLike, count: int, alignment: int = 1) -> NDArray[Any]:
        self.take(-self.position % alignment)
        return np.frombuffer(self.take(count * np.dtype(dtype).itemsize), np.uint8).copy().view(dtype)

    def string(self) -> str:
        try:
            return str(self.take(*self.unpack("<i")), "utf-8")
        except UnicodeDecodeError as error:
            cause = "a name in this FST is not UTF-8."
            raise InputError(self.path, None, cause, "Compile it with UTF-8 symbol tables.") from error

    def table(self) -> list[Entry]:
        self.require(self.unpack("<i") == (layout.TABLE_MAGIC,), "a symbol table is missing")
        self.string()
        _, count = self.unpack("<qq")
        return [(None, self.string(), self.unpack("<q")[0]) for _ in range(count)]


def _read_vector_body(source: _Source, num_states: int) -> Fst:
    body = source.array(np.int32, source.bytes_left // 4)
    # A writer that cannot seek may leave the count unknown.
    room = len(body) // STATE_WORDS if num_states == -1 else num_states
    source.require(0 <= room * STATE_WORDS <= len(body))
    offsets = np.zeros(room + 1, np.int64)
    found = _find_states(body, offsets)
    source.require(found >= max(num_states, 0))
    fst = Fst(offsets[: found + 1], np.empty(offsets[found], ARC), np.empty(found, np.float32))
    source.require(STATE_WORDS * found + ARC_WORDS * fst.num_arcs == len(body), "its counts do not add up")
    _separate(body, fst.offsets, fst.arcs.view(np.int32), fst.finals.view(np.int32))
    return fst


def _read_const_body(source: _Source, num_states: int, num_arcs: int, alignment: int) -> Fst:
    states = source.array(layout.CONST_STATE, num_states, alignment)
    arcs = source.array(ARC, num_arcs, alignment)
    offsets = offsets_of(states["size"])
    adds_up = offsets[-1] == num_arcs and np.array_equal(offsets[:-1], states["first"])
    source.require(adds_up, "its counts do not add up")
    return Fst(offsets, arcs, states["final"].copy())


@kernel
def _find_states(body: Ints, offsets: Ints) -> int:
    """Fill in the offsets of as many states as the body holds whole, and return their number."""
    for state in range(len(offsets) - 1):
        head = STATE_WORDS * state + ARC_WORDS * offsets[state]
        if head + STATE_WORDS > len(body):
            return state
        size = np.int64(body[head + 1])
        if size < 0 or body[head + 2] != 0 or head + STATE_WORDS + ARC_WORDS * size > len(body):
            return state
        offsets[state + 1] = offsets[state] + size
    return len(offsets) - 1


@kernel
def _separate(body: Ints, offsets: Ints, arc_words: Ints, final_words: Ints) -> None:
    for state in range(len(final_words)):
        begin, end = offsets[state], offsets[state + 1]
        head = STATE_WORDS * state + ARC_WORDS * begin
        final_words[state] = body[head]
        copy_arcs(body, head + STATE_WORDS, arc_words, ARC_WORDS * begin, end - begin)
