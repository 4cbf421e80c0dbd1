"""Writes OpenFst's binary files: the vector and const types, with or without symbol tables."""

import struct
from typing import BinaryIO

import numpy as np

from graphpipe.kernels.jit import kernel
from graphpipe.types.arrays import Ints, Records, check_id_range
from graphpipe.types.fst import Fst, FstStream
from graphpipe.types.symbols import Symbols

from . import layout
from .layout import ARC_WORDS, STATE_WORDS, Tables, copy_arcs


def write_vector_fst(
    file: BinaryIO, graph: FstStream, properties: int = 0, tables: Tables | None = None
) -> int:
    """Write a vector FST and return its number of arcs. Readers trust `properties`, so they must hold."""
    file.write(_header("vector", properties, graph.num_states, 0, tables))
    num_arcs = 0
    for block in graph.blocks():
        body = np.empty(STATE_WORDS * block.num_states + ARC_WORDS * block.num_arcs, np.int32)
        _interleave(block.offsets, block.arcs.view(np.int32), block.finals.view(np.int32), body)
        file.write(body.data.toreadonly())
        num_arcs += block.num_arcs
    return num_arcs


def write_const_fst(
    file: BinaryIO, graph: FstStream, properties: int = 0, tables: Tables | None = None
) -> int:
    """Like `write_vector_fst`. All states come before all arcs, so the stream is read twice."""
    states, num_arcs = [], 0
    for block in graph.blocks():
        states.append(np.empty(block.num_states, layout.CONST_STATE))
        _describe_states(block, num_arcs, states[-1])
        num_arcs += block.num_arcs
    check_id_range(num_arcs, "arcs of a const FST")
    file.write(_header("const", properties, graph.num_states, num_arcs, tables))
    for described in states:
        file.write(described.view(np.uint8).data)
    for block in graph.blocks():
        file.write(block.arcs.view(np.uint8).data)
    return num_arcs


def _header(fst_type: str, properties: int, num_states: int, num_arcs: int, tables: Tables | None) -> bytes:
    flags = layout.HAS_INPUT_TABLE | layout.HAS_OUTPUT_TABLE if tables else 0
    properties |= layout.PROPERTIES_OF_TYPE[fst_type]
    counts = struct.pack(layout.COUNTS, layout.VERSION, flags, properties, 0, num_states, num_arcs)
    names = b"".join(map(_table, tables or ()))
    return layout.MAGIC + _string(fst_type) + _string("standard") + counts + names


def _table(symbols: Symbols) -> bytes:
    head = struct.pack("<i", layout.TABLE_MAGIC) + _string("symbols")
    head += struct.pack("<qq", len(symbols), len(symbols))
    return head + b"".join(_string(name) + struct.pack("<q", i) for i, name in enumerate(symbols.names))


def _string(text: str) -> bytes:
    return struct.pack("<i", len(encoded := text.encode())) + encoded


@kernel
def _interleave(offsets: Ints, arc_words: Ints, final_words: Ints, body: Ints) -> None:
    for state in range(len(final_words)):
        begin, end = offsets[state], offsets[state + 1]
        head = STATE_WORDS * state + ARC_WORDS * begin
        body[head], body[head + 1], body[head + 2] = final_words[state], end - begin, 0
        copy_arcs(arc_words, ARC_WORDS * begin, body, head + STATE_WORDS, end - begin)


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
