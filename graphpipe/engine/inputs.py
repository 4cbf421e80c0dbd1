"""Identifies input files by their content."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import xxhash

from graphpipe.errors import InputError

from .record import FileRecord


@dataclass(frozen=True)
class InputFile:
    """A file as it was when the run began."""

    key: str
    path: Path
    size: int
    changed_ns: int  # catches an edit that was undone again before the second look
    digest: str

    def check_unchanged(self) -> None:
        if _identify(self.key, self.path) != self:
            raise self._changed()

    def described(self) -> FileRecord:
        """With the checksum that other tools know, which takes ten times as long as ours."""
        checksum = file_digest(self.path, hashlib.sha256)
        if self.path.stat().st_ctime_ns != self.changed_ns:
            raise self._changed()
        return FileRecord(str(self.path), self.size, checksum)

    def _changed(self) -> InputError:
        return InputError(self.path, None, "it changed during the build.", "Run the command again.")


def identify_input(key: str, path: Path) -> list[InputFile]:
    """The file, or each file of the folder."""
    if path.is_dir():
        return [_identify(f"{key}/{file.name}", file) for file in sorted(path.iterdir()) if file.is_file()]
    if not path.exists():
        raise InputError(path, None, "no such file.", f"Check the path given as {key}.")
    if not path.is_file():
        raise InputError(
            path, None, "this is a pipe or a device.", f"Give {key} a file; it may be compressed."
        )
    return [_identify(key, path)]


def _identify(key: str, path: Path) -> InputFile:
    try:
        status = path.stat()
        return InputFile(key, path, status.st_size, status.st_ctime_ns, file_digest(path))
    except OSError as error:
        raise InputError(path, None, f"cannot be read: {error.strerror}.", f"Check {key}.") from error


def file_digest(path: Path, algorithm: Callable[[], Any] = xxhash.xxh3_128) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()
