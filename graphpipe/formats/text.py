"""The one place where files are opened for reading and their bytes become text."""

import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader, TextIOWrapper
from lzma import LZMAError
from pathlib import Path
from typing import cast

from xopen import xopen

from graphpipe.errors import InputError

MAX_LINE_LENGTH = 1 << 20
_FIELD = re.compile(r"[^ \t\n]+")
_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")
_NOT_TEXT = ("this is not UTF-8 text.", "Save the file as UTF-8.")


@contextmanager
def open_bytes(path: Path) -> Iterator[BufferedReader]:
    """Open a file, plain or compressed. A failure to read or decode it becomes an InputError."""
    try:
        with xopen(path, "rb", threads=0) as file:
            yield cast(BufferedReader, file)
    except UnicodeDecodeError as error:
        raise InputError(path, _first_undecodable_line(path), *_NOT_TEXT) from error
    except IsADirectoryError as error:
        remedy = "Name a file in it, or give it as data_dir."
        raise InputError(path, None, "this is a folder.", remedy) from error
    except (OSError, EOFError, LZMAError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(path, None, f"cannot be read: {reason}.", "Check that the file is whole.") from error


@contextmanager
def open_text(path: Path, errors: str = "strict") -> Iterator[TextIOWrapper]:
    """Open UTF-8 text with any kind of line end."""
    with open_bytes(path) as file, TextIOWrapper(file, encoding="utf-8-sig", errors=errors) as text:
        yield text


def read_head(path: Path, size: int = 1 << 16) -> bytes:
    """The first bytes, by which a file's format is known."""
    with open_bytes(path) as file:
        return file.read(size)


def read_text_blocks(path: Path, errors: str = "strict") -> Iterator[tuple[int, str]]:
    """Blocks of whole lines, each with the number of its first line."""
    line = 1
    with open_text(path, errors) as text:
        # Only a block's last line can be too long, since the block began no longer than the limit.
        while block := text.read(MAX_LINE_LENGTH // 4):
            block += text.readline(MAX_LINE_LENGTH)
            last_line = block.rfind("\n", 0, -1) + 1
            if "\0" in block:
                raise InputError(path, line + block.count("\n", 0, block.index("\0")), *_NOT_TEXT)
            if len(block.removesuffix("\n")) - last_line > MAX_LINE_LENGTH:
                cause = f"the line is longer than {MAX_LINE_LENGTH:,} characters."
                remedy = "Check that this is a text file of the right kind."
                raise InputError(path, line + block.count("\n", 0, last_line), cause, remedy)
            yield line, block
            line += block.count("\n")


def read_text(path: Path) -> str:
    return "".join(block for _, block in read_text_blocks(path))


def read_declared_text(path: Path, declaration: re.Pattern[bytes]) -> str:
    """In the encoding that the file's header names, which is the pattern's group. Without one, UTF-8."""
    match = declaration.match(read_head(path, 256).lstrip())
    if not match or match[1].upper() in (b"UTF-8", b"UTF8"):
        return read_text(path)
    encoding = match[1].decode()
    with open_bytes(path) as file:
        try:
            return TextIOWrapper(file, encoding).read()
        except (LookupError, UnicodeError) as error:
            cause = f"this cannot be read as {encoding}, which its header declares."
            raise InputError(path, 1, cause, "Save the file as UTF-8, and declare that.") from error


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The number of each line, and the line without its end."""
    for first_line, block in read_text_blocks(path):
        yield from enumerate(block.removesuffix("\n").split("\n"), first_line)


def split_fields(line: str) -> list[str]:
    """Split at spaces and tabs only: other white space can be a token or part of a word."""
    return _FIELD.findall(line)


def read_rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    """The number and the fields of each line that has any."""
    for number, line in read_lines(path):
        if fields := split_fields(line):
            yield number, fields


def _first_undecodable_line(path: Path) -> int | None:
    """Found by reading again, so that only a failure pays for it."""
    for line, block in read_text_blocks(path, errors="surrogateescape"):
        if escaped := _ESCAPED_BYTE.search(block):
            return line + block.count("\n", 0, escaped.start())
    return None
