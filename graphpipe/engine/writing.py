"""Writes a new file and takes its checksums, in one pass and side by side."""

import hashlib
import io
import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO, cast

import numpy as np
import xxhash

from .results import Checksums, NewFile

# Below this, handing bytes to a thread takes longer than writing them.
_LEAST_BYTES_FOR_THREADS = 1 << 16
# How many writes the sinks may be behind, so that none waits for another or for the caller.
_MAX_PENDING = 4
_STEP = 8 << 20

Sink = Callable[[Any], object]


def write_file(file: NewFile, path: Path) -> Checksums:
    xxh3, sha256 = xxhash.xxh3_128(), hashlib.sha256()
    with write_behind(path) as write, ExitStack() as stack:
        sinks: list[Sink] = [sha256.update, write, xxh3.update]
        tee = _Tee([(sink, stack.enter_context(ThreadPoolExecutor(1))) for sink in sinks])
        file.write(cast(BinaryIO, tee))
        tee.wait()
    return Checksums(tee.tell(), sha256.hexdigest(), xxh3.hexdigest())


class _Tee(io.RawIOBase):
    """Each sink has a thread of its own, which keeps its bytes in order."""

    def __init__(self, sinks: list[tuple[Sink, ThreadPoolExecutor]]) -> None:
        self.sinks = sinks
        self.pending: deque[Future[object]] = deque()
        self.size = 0

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self.size

    def write(self, content: Any) -> int:
        """A read-only buffer is used after this returns. The caller may reuse any other at once."""
        view = np.frombuffer(content, np.uint8).data
        if view.nbytes < _LEAST_BYTES_FOR_THREADS:
            self.wait()
            for sink, _ in self.sinks:
                sink(view)
        else:
            self.pending.extend(thread.submit(sink, view) for sink, thread in self.sinks)
            self.wait(_MAX_PENDING if view.readonly else 0)
        self.size += view.nbytes
        return view.nbytes

    def wait(self, writes_left: int = 0) -> None:
        while len(self.pending) > writes_left * len(self.sinks):
            self.pending.popleft().result()


@contextmanager
def write_behind(path: Path) -> Iterator[Callable[[memoryview], None]]:
    """A function that appends bytes to a new file. They do not stay in the file cache.

    Linux keeps all that is written in fresh pages, which in a virtual machine can cost more than making the
    graph did. So what has been written is sent on to the disk, and its pages serve again for what follows.
    """
    released = 0

    def write(content: memoryview) -> None:
        nonlocal released
        for begin in range(0, len(content), _STEP // 2):
            file.write(content[begin : begin + _STEP // 2])
            if file.tell() >= released + _STEP and hasattr(os, "posix_fadvise"):
                released += _STEP
                os.posix_fadvise(file.fileno(), 0, released, os.POSIX_FADV_DONTNEED)

    with path.open("wb") as file:
        yield write
