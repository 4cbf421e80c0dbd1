"""Writes large files without filling the system's file cache.

Linux keeps all that is written in fresh pages. In a virtual machine those can cost more than making the graph
did. So what has been written is sent on to the disk, and its pages serve again for what follows.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

_STEP = 8 << 20


@contextmanager
def write_behind(path: Path, kept_bytes: int = 0) -> Iterator[Callable[[memoryview], None]]:
    """A function that appends bytes to a new file. The first `kept_bytes` stay in memory."""
    released = kept_bytes

    def write(content: memoryview) -> None:
        nonlocal released
        for begin in range(0, len(content), _STEP // 2):
            file.write(content[begin : begin + _STEP // 2])
            if file.tell() >= released + _STEP and hasattr(os, "posix_fadvise"):
                released += _STEP
                os.posix_fadvise(file.fileno(), kept_bytes, released - kept_bytes, os.POSIX_FADV_DONTNEED)

    with path.open("wb") as file:
        yield write
