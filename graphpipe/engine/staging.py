"""The hidden folder in which a run puts its result together, on the file system of `out`."""

import glob
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_ID_DIGITS = 12


@contextmanager
def staging_folder(out: Path) -> Iterator[Path]:
    """An empty folder of this run's own. New files get the group and access list that `out` would give."""
    clear_leftovers(out)
    parent = out.parent if can_be_swapped(out) else out
    scratch = parent / f".{out.name}.staging-{uuid.uuid4().hex[:_ID_DIGITS]}"
    staged = scratch / "result"
    # The lock tells other runs that this one is alive.
    with _passing_lock(scratch.with_name(f"{scratch.name}.lock")):
        try:
            staged.mkdir(parents=True)
            if parent != out:
                copy_access(out, staged)
            yield staged
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def copy_access(out: Path, staged: Path) -> None:
    if out.exists():
        os.chown(staged, -1, out.stat().st_gid)
        shutil.copystat(out, staged)  # the mode and the access lists


def out_lock(out: Path, timeout: float = -1) -> AbstractContextManager[None]:
    """Held while `out` changes. Its holder waits for no other lock."""
    return _passing_lock(_lock_path(out), timeout)


def clear_leftovers(out: Path) -> None:
    """Remove what killed runs left. A lock that is held raises Timeout, which is an OSError."""
    pattern = f".{glob.escape(out.name)}.staging-{'[0-9a-f]' * _ID_DIGITS}.lock"
    for lock in [*out.parent.glob(pattern), *out.glob(pattern)]:
        with suppress(OSError), _passing_lock(lock, timeout=0):
            shutil.rmtree(lock.with_suffix(""), ignore_errors=True)
    if _lock_path(out).exists():
        with suppress(OSError), out_lock(out, timeout=0):
            pass


def can_be_swapped(out: Path) -> bool:
    """Whether another folder can take its place, with the same owner and group."""
    if not out.exists():
        return True
    if not hasattr(os, "geteuid") or not _can_move(out):
        return False
    status = out.stat()
    return status.st_uid == os.geteuid() and status.st_gid in (os.getegid(), *os.getgroups())


def _can_move(out: Path) -> bool:
    return out != Path.cwd() and not os.path.ismount(out) and os.access(out.parent, os.W_OK)


def _lock_path(out: Path) -> Path:
    return (out.parent if not out.exists() or _can_move(out) else out) / f".{out.name}.lock"


@contextmanager
def _passing_lock(path: Path, timeout: float = -1) -> Iterator[None]:
    """A lock that leaves no file."""
    with ExitStack() as after_release, FileLock(path, timeout):
        try:
            yield
        finally:
            try:
                path.unlink(missing_ok=True)
            except PermissionError:  # Windows removes no open file, which makes it safe to try afterwards
                after_release.callback(_try_to_remove, path)


def _try_to_remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
