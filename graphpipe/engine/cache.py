"""The cache: one folder for each key, which appears whole or not at all."""

import json
import logging
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import xxhash
from filelock import BaseFileLock, FileLock

from graphpipe.notes import Note

from .codec import DamagedEntry, Decoder, Encoder
from .keys import Origin
from .system import lacks_memory
from .workspace import workspace

INDEX_NAME = "entry.json"
ORIGIN_NAME = "origin.json"
LOCKS = ".graphpipe-locks"
NotesByStage = dict[str, list[Note]]


@dataclass(frozen=True)
class Entry:
    folder: Path
    artifacts: dict[str, Any]  # as the Encoder describes them
    notes: NotesByStage  # those of its ancestors too, so that the summary is whole without them

    def load(self, artifact: str, verify: bool = True) -> Any:
        try:
            return Decoder(self.folder, verify).decode(self.artifacts[artifact])
        except OSError as error:
            if lacks_memory(error):
                raise
            raise DamagedEntry from error

    def check(self) -> None:
        try:
            Decoder(self.folder).check(list(self.artifacts.values()))
        except OSError as error:
            raise DamagedEntry from error


def read_entry(folder: Path) -> Entry:
    """Its arrays and files are checked only when they are loaded."""
    index = _read_signed(folder, INDEX_NAME)
    notes = {stage: [Note(**note) for note in notes] for stage, notes in index["notes"].items()}
    return Entry(folder, index["artifacts"], notes)


def read_origin(folder: Path) -> Origin:
    return _read_signed(folder, ORIGIN_NAME)


def is_signed(folder: Path) -> bool:
    """Whether graphpipe wrote this entry, be it damaged or not. Another program's may have the same names."""
    for name in (INDEX_NAME, ORIGIN_NAME):
        with suppress(DamagedEntry):
            _read_signed(folder, name)
            return True
    # What a power cut leaves holds nothing to lose.
    return not any(path.read_bytes().strip(b"\0") for path in folder.glob("*.json"))


class Cache:
    """The cache as one run uses it. New entries go to `writable`, which is `root` where that is possible."""

    def __init__(self, root: Path, writable: Path, scratch: Path) -> None:
        self.root = root
        self.writable = writable
        self.scratch = scratch

    def find(self, key: str) -> Entry | None:
        for folder in (self.writable / key, self.root / key):
            if os.path.lexists(folder):
                with suppress(OSError):
                    os.utime(folder)  # pruning goes by the time of last use
                return read_entry(folder)
        return None

    def lock(self, key: str) -> BaseFileLock:
        """Held while a key is computed. It only saves work: the atomic rename keeps entries whole."""
        # Not thread-local, because the thread that stores the entry releases it.
        return FileLock(self.writable / LOCKS / key, thread_local=False)

    def store(
        self, key: str, artifacts: dict[str, Any], origin: Origin, finish: Callable[[], NotesByStage]
    ) -> Entry:
        """`finish` gives the notes. It is called last, since writing a file may add some, or read inputs."""
        with tempfile.TemporaryDirectory(dir=self.scratch) as scratch:
            folder = Path(scratch, key)
            folder.mkdir()
            encoder = Encoder(folder)
            encoded = {name: encoder.encode(value) for name, value in artifacts.items()}
            entry = Entry(self.writable / key, encoded, finish())
            notes = {stage: list(map(asdict, notes)) for stage, notes in entry.notes.items()}
            _write_signed(folder, INDEX_NAME, {"artifacts": encoded, "notes": notes})
            _write_signed(folder, ORIGIN_NAME, origin)
            with suppress(FileNotFoundError):
                entry.folder.rename(Path(scratch, "damaged"))
            folder.rename(entry.folder)
        return entry


@contextmanager
def open_cache(root: Path, keys: Iterable[str]) -> Iterator[Cache]:
    """A cache that cannot be written to is still read, and new results are dropped after the run."""
    with ExitStack() as stack:
        try:
            writable, scratch = root, stack.enter_context(workspace(root, keys))
        except OSError as error:
            logging.getLogger("graphpipe").warning(
                "Nothing new is kept in the cache %s: %s.", root, error.strerror or error
            )
            writable = scratch = Path(tempfile.mkdtemp(prefix="graphpipe-"))
            stack.callback(shutil.rmtree, writable, ignore_errors=True)
        yield Cache(root, writable, scratch)


def _write_signed(folder: Path, name: str, content: object) -> None:
    text = json.dumps(content, default=lambda number: number.item()).encode()
    (folder / name).write_bytes(_digest(folder, text) + b"\n" + text)


def _read_signed(folder: Path, name: str) -> Any:
    try:
        digest, _, text = (folder / name).read_bytes().partition(b"\n")
    except OSError as error:
        raise DamagedEntry from error
    if digest != _digest(folder, text):
        raise DamagedEntry
    return json.loads(text)


def _digest(folder: Path, text: bytes) -> bytes:
    """It covers the key too, so that an entry under another name is not taken for that one."""
    return xxhash.xxh3_128_hexdigest(folder.name.encode() + text).encode()
