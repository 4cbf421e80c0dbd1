"""Cuts an ARPA file into its sections, as blocks of whole lines for kernels to parse."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from graphpipe.errors import InputError
from graphpipe.types.ngrams import MAX_ORDER

from ..text import open_bytes

HEADER = 0
_PREAMBLE = -1
_MARKER = re.compile(rb"\\(?:(data\\)|(\d{1,9})-grams:|end\\)[ \t]*(?=[\r\n])", re.IGNORECASE)
# IRSTLM's own forms. They have ARPA's layout, but scores that are not yet interpolated, or are quantized.
_IRSTLM = re.compile(rb"\s*([iq]ARPA)\s")
MAX_LINE_BYTES = 1 << 20


@dataclass(frozen=True)
class Block:
    """Whole lines of one section."""

    order: int  # or HEADER
    offset: int
    text: memoryview


def read_sections(path: Path) -> Iterator[Block]:
    """The header and each order in turn, in at least one block each."""
    order = _PREAMBLE
    for offset, text in _line_blocks(path):
        if not offset and (form := _IRSTLM.match(text)):
            cause = f"this is IRSTLM's {form[1].decode()}, whose scores are not those of an ARPA file."
            raise InputError(path, 1, cause, "Convert it: compile-lm --text=yes IN OUT")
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
        cause = "this is not an ARPA file: no line reads \\data\\."
        raise InputError(path, None, cause, "It must be UTF-8. For plain text, use lm.text.")
    cause = "the file ends without \\end\\, so it is cut short."
    raise InputError(path, line_at(path, offset + len(text.rstrip())), cause, "Copy or download it again.")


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


def _line_blocks(path: Path) -> Iterator[tuple[int, bytearray]]:
    """Each block's offset in the text, and its bytes, the last of which is a line end."""
    with open_bytes(path) as file:
        offset, rest = 0, bytearray(file.read(len(BOM_UTF8)).removeprefix(BOM_UTF8))
        while chunk := file.read(MAX_LINE_BYTES // 2):  # a block and its rows then fit the CPU's cache
            block = rest + chunk
            line_feed = block.rfind(b"\n")
            # A final return waits for the next block, which may begin with its line feed.
            end = max(line_feed, block.rfind(b"\r", line_feed + 1, -1)) + 1
            rest = block[end:]
            del block[end:]
            if block:
                yield offset, block
            offset += end
            if len(rest) > MAX_LINE_BYTES:
                cause = f"the line is longer than {MAX_LINE_BYTES:,} bytes."
                remedy = "Check that this is a text file of the right kind."
                raise InputError(path, line_at(path, offset) if offset else 1, cause, remedy)
        if rest:
            yield offset, rest + b"\n"


def line_at(path: Path, offset: int) -> int:
    """The number of the line at an offset. It reads the file again, so that only errors pay for counting."""
    line = 1
    for begin, block in _line_blocks(path):
        line += count_line_ends(block[: offset - begin])
        if begin + len(block) >= offset:
            break
    return line


def count_line_ends(text: bytes | bytearray) -> int:
    return text.count(b"\n") + text.count(b"\r") - text.count(b"\r\n")
