"""The cache: one folder for each key, which appears whole or not at all."""

import json
import shutil
import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import xxhash

from graphpipe.notes import Note

from .codec import DamagedEntry, Decoder, Encoder

INDEX_NAME = "entry.json"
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
            raise DamagedEntry from error


class Cache:
    def __init__(self, root: Path) -> None:
        self.root = root

    def find(self, key: str) -> Entry | None:
        """The entry, or None. Its arrays and files are checked only when they are loaded."""
        folder = self.root / key
        if not folder.exists():
            return None
        try:
            digest, _, text = (folder / INDEX_NAME).read_bytes().partition(b"\n")
        except OSError as error:
            raise DamagedEntry from error
        if digest != _index_digest(key, text):
            raise DamagedEntry
        index = json.loads(text)
        notes = {stage: [Note(**note) for note in notes] for stage, notes in index["notes"].items()}
        return Entry(folder, index["artifacts"], notes)

    def lock(self, key: str) -> AbstractContextManager[object]:
        """Held while a key is computed. It only saves work: the atomic rename keeps entries whole."""
        from filelock import FileLock

        # Not thread-local, because the thread that stores the entry releases it.
        return FileLock(self.root / "locks" / key, thread_local=False)

    def store(self, key: str, artifacts: dict[str, Any], notes: Callable[[], NotesByStage]) -> Entry:
        """`notes` is called after the artifacts are written, since writing a file may add some."""
        self.root.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.root, prefix=f".{key}.") as scratch:
            folder = Path(scratch, key)
            folder.mkdir()
            encoder = Encoder(folder)
            encoded = {name: encoder.encode(value) for name, value in artifacts.items()}
            entry = Entry(self.root / key, encoded, notes())
            plain_notes = {stage: list(map(asdict, notes)) for stage, notes in entry.notes.items()}
            text = json.dumps({"artifacts": encoded, "notes": plain_notes}).encode()
            (folder / INDEX_NAME).write_bytes(_index_digest(key, text) + b"\n" + text)
            self.discard(key)
            folder.rename(entry.folder)
        return entry

    def discard(self, key: str) -> None:
        shutil.rmtree(self.root / key, ignore_errors=True)


def _index_digest(key: str, text: bytes) -> bytes:
    return xxhash.xxh3_128_hexdigest(key.encode() + text).encode()
