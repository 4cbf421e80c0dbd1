"""Large text files as blocks of whole lines, for kernels to parse."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path

from graphpipe.errors import InputError

from .text import open_bytes

MAX_LINE_BYTES = 1 << 20


def read_line_blocks(path: Path) -> Iterator[tuple[int, bytearray]]:
    """Each block's offset in the text, and its bytes, the last of which is a line end."""
    with open_bytes(path) as file:
        offset, rest = 0, bytearray(file.read(len(BOM_UTF8)).removeprefix(BOM_UTF8))
        while chunk := file.read(MAX_LINE_BYTES):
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
                raise InputError(
                    path,
                    line_at(path, offset) if offset else 1,
                    f"the line is longer than {MAX_LINE_BYTES:,} bytes.",
                    "Check that this is a text file of the right kind.",
                )
        if rest:
            yield offset, rest + b"\n"


def line_at(path: Path, offset: int) -> int:
    """The number of the line at an offset. It reads the file again, so that only errors pay for counting."""
    line = 1
    for begin, block in read_line_blocks(path):
        line += count_line_ends(block[: offset - begin])
        if begin + len(block) >= offset:
            break
    return line


def count_line_ends(text: bytes | bytearray) -> int:
    return text.count(b"\n") + text.count(b"\r") - text.count(b"\r\n")
