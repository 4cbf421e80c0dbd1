"""Writes a new file to one or more places and takes its checksums, all in one pass and side by side."""

import hashlib
import io
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, cast

import xxhash

from .results import NewFile

# Below this, handing bytes to a thread takes longer than writing them.
_LEAST_BYTES_FOR_THREADS = 1 << 16


class Written(NamedTuple):
    size: int
    digest: str  # the cache's own checksum
    sha256: str


def write_file(file: NewFile, paths: Sequence[Path]) -> Written:
    digest, sha256 = xxhash.xxh3_128(), hashlib.sha256()
    with ExitStack() as stack:
        writes = [stack.enter_context(path.open("wb")).write for path in paths]
        pool = stack.enter_context(ThreadPoolExecutor(len(paths) + 1))
        tee = _Tee([sha256.update, *writes, digest.update], pool)
        file.write(cast(BinaryIO, tee))
    return Written(tee.tell(), digest.hexdigest(), sha256.hexdigest())


class _Tee(io.RawIOBase):
    def __init__(self, sinks: list[Callable[[Any], object]], pool: ThreadPoolExecutor) -> None:
        self.sinks = sinks
        self.pool = pool
        self.size = 0

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self.size

    def write(self, content: Any) -> int:
        """Every sink is done when this returns, because the caller may then reuse its buffer."""
        size = memoryview(content).nbytes
        each = map if size < _LEAST_BYTES_FOR_THREADS else self.pool.map
        list(each(lambda sink: sink(content), self.sinks))
        self.size += size
        return size
