"""Writes large files without filling the system's file cache.

Linux keeps all that is written in fresh pages. In a virtual machine those can cost more than making the graph
did. So what has been written is sent on to the disk, and its pages serve again for what follows.
"""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

_STEP = 8 << 20


@contextmanager
def write_behind(path: Path, kept_bytes: int = 0) -> Iterator[Callable[[memoryview], None]]:
    """A function that appends bytes to a new file. The first `kept_bytes` stay in memory."""
    released = kept_bytes
    advice: Future[None] | None = None

    def write(content: memoryview) -> None:
        nonlocal released, advice
        for begin in range(0, len(content), _STEP // 2):
            file.write(content[begin : begin + _STEP // 2])
            # One step at a time and never waited for, so that a slow disk falls behind and delays nothing.
            is_due = file.tell() >= released + _STEP and (advice is None or advice.done())
            if is_due and hasattr(os, "posix_fadvise"):
                released += _STEP
                span = kept_bytes, released - kept_bytes
                advice = adviser.submit(os.posix_fadvise, file.fileno(), *span, os.POSIX_FADV_DONTNEED)

    with path.open("wb") as file, ThreadPoolExecutor(1) as adviser:
        yield write
