"""Writes the files for `out` once, beside it. Of a large one, the cache keeps only the checksums."""

import os
import shutil
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property, partial
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

from .ownership import has_content
from .record import OutputRecord
from .results import Checksums, NewFile, OutputFiles, StoredFile
from .staging import staging_folder
from .writing import write_file

# A larger file is made again from the stages before it, which takes little longer than a copy would.
MAX_KEPT_BYTES = 4 << 20
_DRAFTS = ".graphpipe-drafts"


class NotAtHand(Exception):
    """The cache has only the checksums of a file, and `out` does not hold it."""


class Destination:
    """`out` as one run sees it. Nothing is made on the disk until a file is written."""

    def __init__(self, out: Path, until_done: ExitStack, reuses_out: bool = True) -> None:
        self.out = out
        self.real_out = out.resolve()
        self._until_done = until_done
        self._reuses_out = reuses_out
        self._drafts: dict[tuple[str, Checksums], Path] = {}
        self._numbers = count()

    @cached_property
    def staged(self) -> Path:
        return self._until_done.enter_context(staging_folder(self.real_out))

    def written(self, result: Any) -> Any:
        """The result, with its files for `out` on the disk."""
        if not isinstance(result, OutputFiles):
            return result
        return replace(result, files={name: self._draft(name, file) for name, file in result.files.items()})

    def found(self, result: Any) -> Any:
        """The reverse of `for_cache`."""
        if not isinstance(result, OutputFiles):
            return result
        return replace(result, files={name: self._find(name, file) for name, file in result.files.items()})

    def is_in_out(self, name: str, file: object) -> bool:
        return isinstance(file, StoredFile) and file.path == self.real_out / name

    def stage(self, files: dict[str, NewFile | StoredFile]) -> list[OutputRecord]:
        """Fill the staged folder with these files, and no others."""
        records = [self._place(name, file) for name, file in files.items()]
        shutil.rmtree(self.staged / _DRAFTS, ignore_errors=True)
        return records

    def _draft(self, name: str, file: NewFile | StoredFile) -> StoredFile:
        if isinstance(file, StoredFile):
            return file
        path = self.staged / _DRAFTS / str(next(self._numbers))
        path.parent.mkdir(exist_ok=True)
        checksums = write_file(file, path)
        self._drafts[name, checksums] = path
        return StoredFile(path, *checksums)

    def _find(self, name: str, file: Any) -> Any:
        if not isinstance(file, Checksums):
            return file
        if (name, file) in self._drafts:
            return StoredFile(self._drafts[name, file], *file)
        if self._reuses_out and has_content(self.real_out, OutputRecord(name, *file)):
            return StoredFile(self.real_out / name, *file)
        raise NotAtHand(name)

    def _place(self, name: str, file: NewFile | StoredFile) -> OutputRecord:
        path = self.staged / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(file, NewFile):
            return OutputRecord(name, *write_file(file, path))
        record = OutputRecord(name, *file.checksums)
        if self.is_in_out(name, file):
            # Another run may have replaced it since it was found.
            if not (_take_over(file.path, path) and has_content(self.staged, record)):
                raise NotAtHand(name)
        elif file.path.parent == self.staged / _DRAFTS:
            file.path.rename(path)
        else:
            # Never a link, so that an edit in `out` cannot reach the cache.
            shutil.copyfile(file.path, path)
        return record


def for_cache(result: Any) -> Any:
    """What the cache keeps of a result whose files are `written`."""
    if not isinstance(result, OutputFiles):
        return result
    return replace(result, files={name: _kept(file) for name, file in result.files.items()})


def _kept(file: Any) -> Any:
    return file.checksums if file.size > MAX_KEPT_BYTES else NewFile(partial(_copy, file.path))


def _copy(path: Path, copy: BinaryIO) -> None:
    copy.write(path.read_bytes())


def _take_over(old: Path, new: Path) -> bool:
    """Give a file a second name, or copy it where that cannot be done. False if it is gone."""
    try:
        os.link(old, new)
    except FileNotFoundError:
        return False
    except OSError:
        shutil.copyfile(old, new)
    return True
