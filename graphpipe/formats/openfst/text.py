"""OpenFst's text files: arcs are `source target input [output] [cost]`, final states `state [cost]`."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from graphpipe.errors import InputError
from graphpipe.formats.text import read_text_blocks
from graphpipe.fst.renumber import with_start_first
from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.kernels.numbers import read_number
from graphpipe.kernels.scanning import is_separator, skip_blanks
from graphpipe.kernels.word_table import WordTable, read_word
from graphpipe.parallel import ordered_map
from graphpipe.types.arrays import MAX_ID, Bytes, Flags, Floats, Ints
from graphpipe.types.fst import NOT_FINAL, Fst, make_arcs
from graphpipe.types.symbols import EPSILON_NAME, Symbols

from .binary import LabelledFst

_LAYOUT = "An arc is 'source target input output [cost]' and a final state is 'state [cost]'."
MAX_FIELDS = 5
NOT_AN_ID = -1
NO_NAME = -1
_ZERO, _NINE = b"09"


class _Lines(NamedTuple):
    """What each line holds, if its fields are read as numbers."""

    size: Ints  # the number of fields, or MAX_FIELDS + 1 for any more
    ids: Ints  # the first four fields, NOT_AN_ID where they are not whole numbers
    last: Floats  # the last field, NaN where it is not a number

    @staticmethod
    def empty(count: int) -> "_Lines":
        return _Lines(np.zeros(count, np.int8), np.zeros((count, 4), np.int32), np.zeros(count, np.float32))


def read_text_fst(path: Path, acceptor: bool | None = None) -> LabelledFst:
    """Labels are ids if all are whole numbers. Otherwise they are names, numbered as they first appear."""
    chunks = [block.removesuffix("\n").encode() + b"\n" for _, block in read_text_blocks(path)]
    parts = [_Lines.empty(0), *ordered_map(_lines_of, chunks)]
    lines = _Lines(*map(np.concatenate, zip(*parts, strict=True)))
    _refuse(path, lines.size > MAX_FIELDS, f"this line has more than {MAX_FIELDS} fields.")
    is_arc = lines.size > 2
    has_bad_state = (lines.ids[:, 0] == NOT_AN_ID) | is_arc & (lines.ids[:, 1] == NOT_AN_ID)
    _refuse(path, has_bad_state, f"a state must be a whole number from 0 to {MAX_ID:,}.")

    num_labels = _labels_per_arc(path, lines) if acceptor is None else 2 - acceptor
    _refuse(path, is_arc & (lines.size < 2 + num_labels), "this arc has one label, where arcs have two.")
    _refuse(path, lines.size > 3 + num_labels, "this arc has two labels, where arcs have one.")
    has_cost = (lines.size == 2) | (lines.size == 3 + num_labels)
    costs = np.where(has_cost, lines.last, np.float32(0))
    _refuse(path, ~(costs > -np.inf), "a cost must be a number or Infinity.")

    labels, names = lines.ids[is_arc, 2 : 2 + num_labels], None
    if np.any(labels == NOT_AN_ID):
        labels, names = _named_labels(chunks, [len(part.size) for part in parts[1:]], num_labels)
    is_final = (lines.size > 0) & ~is_arc
    number, num_states, start = _state_numbers(lines, is_arc, is_final)
    finals = np.full(num_states, NOT_FINAL)
    finals[number[is_final, 0]] = costs[is_final]
    arcs = make_arcs(labels[:, 0], labels[:, -1], costs[is_arc], number[is_arc, 1])
    return LabelledFst(with_start_first(Fst.from_arcs(number[is_arc, 0], arcs, finals), start), names, names)


def _lines_of(chunk: bytes) -> _Lines:
    lines = _Lines.empty(chunk.count(b"\n"))
    _read_numbers(np.frombuffer(chunk, np.uint8), lines)
    return lines


def _refuse(path: Path, is_wrong: Flags, cause: str, remedy: str = _LAYOUT) -> None:
    if is_wrong.any():
        raise InputError(path, int(is_wrong.argmax()) + 1, cause, remedy)


def _labels_per_arc(path: Path, lines: _Lines) -> int:
    """1 for an acceptor and 2 for a transducer. A line of four fields fits both, so the file decides."""
    if np.any(lines.size == 5):
        return 2
    if np.any(lines.size == 3):
        return 1
    has_four = lines.size == 4
    if np.isnan(lines.last[has_four]).any():
        return 2
    if np.any(lines.ids[has_four, 3] == NOT_AN_ID):
        return 1
    if np.any(lines.ids[has_four, 2] == NOT_AN_ID):
        _refuse(
            path,
            has_four,
            "every arc ends in a whole number, which could be its cost or its output.",
            "For costs, write 5 as 5.0 on one arc. For outputs, add a cost of 0 to one arc.",
        )
    return 2


def _named_labels(chunks: list[bytes], line_counts: list[int], num_labels: int) -> tuple[Ints, Symbols]:
    table, parts = WordTable.empty(), []
    for chunk, count in zip(chunks, line_counts, strict=True):
        table = table.with_room(count * num_labels, len(chunk))
        numbers = np.full((count, num_labels), NO_NAME, np.int32)
        _read_names(np.frombuffer(chunk, np.uint8), num_labels, table, numbers)
        parts.append(numbers[numbers[:, 0] != NO_NAME])
    names = table.names()
    symbols = Symbols((EPSILON_NAME,)).extended(names)
    return symbols.lookup(names)[np.concatenate(parts)], symbols


def _state_numbers(lines: _Lines, is_arc: Flags, is_final: Flags) -> tuple[Ints, int, int]:
    """Each line's source and target, the number of states, and the start: the first line's state."""
    is_blank = ~(is_arc | is_final)
    if is_blank.all():
        return lines.ids[:, :2], 0, 0
    states = lines.ids[:, :2].copy()
    states[is_final, 1] = states[is_final, 0]
    first_line = is_blank.argmin()
    states[is_blank] = states[first_line, 0]
    if states.max() > states.size:
        # Room for every number up to the highest would be out of proportion to the file.
        states = np.unique(states, return_inverse=True)[1].reshape(states.shape)
    return states, int(states.max()) + 1, int(states[first_line, 0])


@subkernel
def _next_field(text: Bytes, position: int) -> tuple[int, int]:
    """The span of the line's next field. It is empty at the line's end."""
    position = end = skip_blanks(text, position)
    while not is_separator(text[end]):
        end += 1
    return position, end


@subkernel
def _whole_number(text: Bytes, begin: int, end: int) -> int:
    value = np.int64(0)
    for position in range(begin, end):
        value = 10 * value + np.int64(text[position]) - _ZERO
        if not _ZERO <= text[position] <= _NINE or value > MAX_ID:
            return NOT_AN_ID
    return int(value)


@kernel
def _read_numbers(text: Bytes, lines: _Lines) -> None:
    """Each line of `text` must end with a line feed."""
    position = 0
    for line in range(len(lines.size)):
        size, last_begin = 0, position
        begin, position = _next_field(text, position)
        while begin < position:
            if size < 4:
                lines.ids[line, size] = _whole_number(text, begin, position)
            size, last_begin = size + 1, begin
            begin, position = _next_field(text, position)
        lines.size[line] = min(size, MAX_FIELDS + 1)
        lines.last[line] = read_number(text, last_begin)[0]
        position += 1


@kernel
def _read_names(text: Bytes, num_labels: int, names: WordTable, labels: Ints) -> None:
    """Number the labels of each line by `names`, which must have room for them all."""
    position = 0
    for line in range(len(labels)):
        field = 0
        begin, position = _next_field(text, position)
        while begin < position:
            if 2 <= field < 2 + num_labels:
                labels[line, field - 2] = read_word(names, text, begin, True)[0]
            field += 1
            begin, position = _next_field(text, position)
        position += 1
