"""Cuts an ARPA file into its sections."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from graphpipe.errors import InputError
from graphpipe.types.ngrams import MAX_ORDER

from ..line_blocks import line_at, read_line_blocks
from ..text import open_bytes

HEADER = 0
_PREAMBLE = -1
_MARKER = re.compile(rb"\\(?:(data\\)|(\d{1,9})-grams:|end\\)[ \t]*(?=[\r\n])", re.IGNORECASE)
_OTHER_KINDS = {
    b"mmap lm ": "a KenLM binary, which cannot be turned back into n-grams",
    b"Trie Language Model": "a Sphinx binary (sphinx_lm_convert turns it into ARPA)",
    b"Darpa Trigram LM": "a Sphinx binary (sphinx_lm_convert turns it into ARPA)",
    b"\xd6\xfd\xb2\x7e": "an OpenFst graph (give it as lm.fst)",
    b"\xff\xfe": "not UTF-8 but UTF-16",
}


@dataclass(frozen=True)
class Block:
    """Whole lines of one section."""

    order: int  # or HEADER
    offset: int
    text: memoryview


def read_sections(path: Path) -> Iterator[Block]:
    """The header and each order in turn, in at least one block each."""
    _refuse_other_kinds(path)
    order = _PREAMBLE
    for offset, text in read_line_blocks(path):
        begin = 0
        for line_start, marker in _marker_lines(text):
            if order == _PREAMBLE and not marker[1]:
                continue
            if order != _PREAMBLE:
                yield Block(order, offset + begin, memoryview(text)[begin:line_start])
                if not marker[1] and not marker[2]:
                    return
                _check_next_order(path, offset + line_start, int(marker[2] or HEADER), order + 1)
            order, begin = order + 1, marker.end()
        if order != _PREAMBLE:
            yield Block(order, offset + begin, memoryview(text)[begin:])
    if order == _PREAMBLE:
        raise InputError(
            path, None, "this is not an ARPA file: no line reads \\data\\.", "For plain text, use lm.text."
        )
    raise InputError(
        path,
        line_at(path, offset + len(text.rstrip())),
        "the file ends without \\end\\, so it is cut short.",
        "Copy or download it again.",
    )


def _marker_lines(text: bytearray) -> Iterator[tuple[int, re.Match[bytes]]]:
    first_backslash = text.find(b"\\")
    for marker in _MARKER.finditer(text, first_backslash) if first_backslash >= 0 else ():
        line_start = marker.start()
        while line_start and text[line_start - 1] in b" \t":
            line_start -= 1
        if not line_start or text[line_start - 1] in b"\r\n":
            yield line_start, marker


def _check_next_order(path: Path, offset: int, found: int, expected: int) -> None:
    if found != expected:
        cause, remedy = f"expected \\{expected}-grams: or \\end\\.", "List each order once, lowest first."
    elif found > MAX_ORDER:
        cause, remedy = f"the order is past the limit of {MAX_ORDER}.", "Use an LM of a lower order."
    else:
        return
    raise InputError(path, line_at(path, offset), cause, remedy)


def _refuse_other_kinds(path: Path) -> None:
    with open_bytes(path) as file:
        head = file.read(24)
    for signature, kind in _OTHER_KINDS.items():
        if signature in head:
            raise InputError(path, None, f"this is {kind}.", "lm.arpa needs the LM as ARPA text.")
