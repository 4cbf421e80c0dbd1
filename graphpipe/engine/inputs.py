"""Identifies input files by their content."""

import hashlib
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import xxhash

from graphpipe.errors import InputError

from .record import FileRecord

# The coarsest clock of a file system. A second edit within one tick leaves the file's times as they were.
_CLOCK_TICK_NS = 2 * 10**9


@dataclass(frozen=True)
class InputFile:
    """A file as it was when the run began."""

    key: str
    path: Path
    size: int
    changed_ns: int  # the inode's time, which no program can set back
    digest: str
    is_fresh: bool  # whether it had changed within the last tick

    def check_unchanged(self) -> None:
        with _readable(self.key, self.path), self.path.open("rb") as file:
            status = os.fstat(file.fileno())  # opening makes NFS ask its server
            is_same = (status.st_size, status.st_ctime_ns) == (self.size, self.changed_ns)
            if not is_same or (self.is_fresh and file_digest(self.path) != self.digest):
                raise InputError(self.path, None, "it changed during the build.", "Run the command again.")

    def described(self) -> FileRecord:
        """With the checksum that other tools know, which takes much longer than ours."""
        with _readable(self.key, self.path):
            checksum = file_digest(self.path, hashlib.sha256)
        self.check_unchanged()
        return FileRecord(str(self.path), self.size, checksum)


def identify_input(key: str, path: Path) -> list[InputFile]:
    """The file, or each file of the folder."""
    with _readable(key, path):
        if path.is_dir():
            return [
                _identify(f"{key}/{file.name}", file) for file in sorted(path.iterdir()) if file.is_file()
            ]
        if not path.exists():
            raise InputError(path, None, "no such file.", f"Check the path given as {key}.")
        if not path.is_file():
            raise InputError(
                path, None, "this is a pipe or a device.", f"Give {key} a file; it may be compressed."
            )
        return [_identify(key, path)]


def _identify(key: str, path: Path) -> InputFile:
    status = path.stat()
    is_fresh = time.time_ns() - status.st_ctime_ns < _CLOCK_TICK_NS
    return InputFile(key, path, status.st_size, status.st_ctime_ns, file_digest(path), is_fresh)


@contextmanager
def _readable(key: str, path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(path, None, f"cannot be read: {error.strerror}.", f"Check {key}.") from error


def file_digest(path: Path, algorithm: Callable[[], Any] = xxhash.xxh3_128) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()
