"""A run's own folder inside the cache. It holds unfinished entries, and names the keys that are in use."""

import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock

_WORKSPACES = ".graphpipe-runs"


@contextmanager
def workspace(root: Path, keys: Iterable[str]) -> Iterator[Path]:
    """Until it ends, pruning leaves the entries of these keys alone."""
    folder = root / _WORKSPACES / uuid.uuid4().hex
    with ExitStack() as stack:
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        with keys_in_use(root):
            folder.mkdir(parents=True)
            stack.enter_context(FileLock(folder / "lock"))
            (folder / "keys").write_text("\n".join(keys), encoding="utf-8")
        yield folder


def abandon(entry: Path) -> Path:
    """Take an entry out of the cache in one step, which needs no free space. Returns where it is now."""
    (entry.parent / _WORKSPACES).mkdir(exist_ok=True)
    return entry.rename(entry.parent / _WORKSPACES / uuid.uuid4().hex)


@contextmanager
def keys_in_use(root: Path) -> Iterator[set[str]]:
    """The keys of all running builds. No other starts meanwhile, and what killed ones left is removed."""
    with FileLock(root / ".graphpipe-lock"):
        keys: set[str] = set()
        for folder in (root / _WORKSPACES).glob("[0-9a-f]" * 32):
            if _is_abandoned(folder):
                shutil.rmtree(folder, ignore_errors=True)
            else:
                keys.update(_keys_of(folder))
        yield keys


def _is_abandoned(folder: Path) -> bool:
    try:
        with FileLock(folder / "lock", blocking=False):
            return True
    except OSError:
        return False


def _keys_of(folder: Path) -> list[str]:
    try:
        return (folder / "keys").read_text(encoding="utf-8", errors="replace").splitlines()
    except OSError:  # the run has just ended
        return []
