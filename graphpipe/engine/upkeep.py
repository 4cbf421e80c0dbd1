"""Lists, verifies and prunes the cache, beside running builds."""

import os
import re
import shutil
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from .cache import INDEX_NAME, LOCKS, ORIGIN_NAME, is_signed, read_entry, read_origin
from .codec import DamagedEntry
from .workspace import abandon, keys_in_use

DEFAULT_MAX_SIZE = 20 * 10**9
SECONDS_A_DAY = 24 * 3600
_KEY = re.compile(r"(?P<stage>.+)-[0-9a-f]{32}")
_CONTENT = re.compile(r"\d+\.bin")


@dataclass(frozen=True)
class CacheEntry:
    folder: Path
    stage: str
    size: int
    last_used: float  # seconds since the epoch


def list_entries(root: Path) -> list[CacheEntry]:
    """The most recently used first."""
    entries = []
    for folder in root.glob("*-*"):
        if (key := _KEY.fullmatch(folder.name)) and not folder.is_symlink():
            with suppress(OSError), os.scandir(folder) as listing:
                if _are_an_entrys(files := list(listing)):
                    size = sum(file.stat().st_size for file in files)
                    entries.append(CacheEntry(folder, key["stage"], size, folder.stat().st_mtime))
    return sorted(entries, key=lambda entry: -entry.last_used)


def _are_an_entrys(files: list[os.DirEntry[str]]) -> bool:
    """Other programs name folders by hashes too. Ours hold our own files, and nothing else."""
    described = {file.name for file in files if not _CONTENT.fullmatch(file.name)}
    return (
        bool(described) and described <= {INDEX_NAME, ORIGIN_NAME} and all(file.is_file() for file in files)
    )


def verify_entries(root: Path) -> list[CacheEntry]:
    """The damaged entries. A build would make them again."""
    return [entry for entry in list_entries(root) if not _is_whole(entry.folder) and entry.folder.exists()]


def _is_whole(folder: Path) -> bool:
    try:
        read_origin(folder)
        read_entry(folder).check()
    except DamagedEntry:
        return False
    return True


def prune_entries(root: Path, max_size: int | None, max_days: float | None) -> list[CacheEntry]:
    """Remove the least recently used until the rest are within the limits. Returns those removed."""
    if not root.is_dir():
        return []
    entries = list_entries(root)
    size = sum(entry.size for entry in entries)
    if max_size is None:
        max_size = min(DEFAULT_MAX_SIZE, (size + shutil.disk_usage(root).free) // 2)
    oldest = 0 if max_days is None else time.time() - max_days * SECONDS_A_DAY
    if size <= max_size and all(entry.last_used >= oldest for entry in entries):
        return []
    removed = []
    with ExitStack() as afterwards, keys_in_use(root) as in_use:
        for entry in reversed(entries):
            is_due = size > max_size or entry.last_used < oldest
            if is_due and entry.folder.name not in in_use and is_signed(entry.folder):
                # Deleting is slow, so it waits until other runs may start again.
                with suppress(FileNotFoundError, PermissionError):  # Windows moves no folder that is in use
                    afterwards.callback(shutil.rmtree, abandon(entry.folder), ignore_errors=True)
                    removed.append(entry)
                size -= entry.size
        for lock in (root / LOCKS).glob("*"):
            if _KEY.fullmatch(lock.name) and lock.name not in in_use:
                with suppress(OSError):
                    lock.unlink()
    return removed
