"""Changes `out` as a whole: a new graph never stands beside an old word list."""

import ctypes
import filecmp
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from graphpipe.errors import OutputError

from .manifest import MANIFEST_NAME, listed_files

_AT_FDCWD = -100
_RENAME_EXCHANGE = 2


def check_out(out: Path) -> None:
    if out.exists() and not out.is_dir():
        raise OutputError(f"{out} is a file.", "Set out to a folder.")


@contextmanager
def publishing(out: Path, graphs: list[str], inputs: list[Path]) -> Iterator[Path]:
    """Gives an empty folder to fill, whose files then replace the earlier result in `out`."""
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    home = out.parent if not out.exists() or _can_be_swapped(out) else out
    with tempfile.TemporaryDirectory(dir=home, prefix=f".{out.name}.staging-") as scratch:
        staged = Path(scratch, "result")
        staged.mkdir()
        yield staged
        present = {path.name for path in out.iterdir()} if out.exists() else set()
        earlier = [name for name in listed_files(out) if name in present]
        replaced = _replaceable(out, staged, earlier, inputs)
        if home != out and present == set(replaced):
            _swap(staged, out)
        else:
            _replace_files(staged, out, replaced, graphs)


def _can_be_swapped(out: Path) -> bool:
    return out != Path.cwd() and not os.path.ismount(out) and os.access(out.parent, os.W_OK)


def _replaceable(out: Path, staged: Path, earlier: list[str], inputs: list[Path]) -> list[str]:
    """The files of the earlier run that may go. Any other clash of names is refused."""
    read = {path.resolve() for path in inputs} | {path.parent.resolve() / path.name for path in inputs}
    for new in sorted(staged.iterdir()):
        old = out / new.name
        if old in read and not (new.name in earlier and filecmp.cmp(old, new, shallow=False)):
            raise OutputError(f"{old} is an input, and the result would replace it.", "Choose another out.")
        if os.path.lexists(old) and new.name not in earlier:
            raise OutputError(
                f"{old} was not written by graphpipe, and the result would replace it.",
                "Move it away, or choose another out.",
            )
    return [name for name in earlier if out / name not in read or (staged / name).exists()]


def _swap(staged: Path, out: Path) -> None:
    if not out.exists():
        staged.rename(out)
        return
    shutil.copymode(out, staged)
    if not _exchange(staged, out):
        out.rename(staged.with_name("earlier"))
        staged.rename(out)


def _exchange(first: Path, second: Path) -> bool:
    """Swap two folders in one step, where the system can."""
    rename = getattr(ctypes.CDLL(None), "renameat2", None) if os.name == "posix" else None
    return bool(rename and rename(_AT_FDCWD, bytes(first), _AT_FDCWD, bytes(second), _RENAME_EXCHANGE) == 0)


def _replace_files(staged: Path, out: Path, replaced: list[str], graphs: list[str]) -> None:
    """At every moment the manifest lists all that is ours, and a graph is there only with its own files."""
    for name in replaced:
        if name != MANIFEST_NAME:
            (out / name).unlink()
    for new in sorted(staged.iterdir(), key=lambda path: (path.name in graphs, path.name != MANIFEST_NAME)):
        new.replace(out / new.name)
