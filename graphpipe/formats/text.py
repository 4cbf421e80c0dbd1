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

_FIELD = re.compile(r"[^ \t\n]+")


@contextmanager
def open_bytes(path: Path) -> Iterator[BufferedReader]:
    """Open a file, plain or compressed. A failure to read or decode it becomes an InputError."""
    try:
        with xopen(path, "rb", threads=0) as file:
            yield cast(BufferedReader, file)
    except UnicodeDecodeError as error:
        raise InputError(path, None, "this is not UTF-8 text.", "Save the file as UTF-8.") from error
    except (OSError, EOFError, LZMAError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(path, None, f"cannot be read: {reason}.", "Check that the file is whole.") from error


@contextmanager
def open_text(path: Path) -> Iterator[TextIOWrapper]:
    """Open UTF-8 text with any kind of line end."""
    with open_bytes(path) as file, TextIOWrapper(file, encoding="utf-8-sig") as text:
        yield text


def read_text(path: Path) -> str:
    with open_text(path) as text:
        return text.read()


def split_fields(line: str) -> list[str]:
    """Split at spaces and tabs only: other white space can be a token or part of a word."""
    return _FIELD.findall(line)


def read_rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    """The number and the fields of each line that has any."""
    with open_text(path) as text:
        for number, line in enumerate(text, 1):
            if fields := split_fields(line):
                yield number, fields
