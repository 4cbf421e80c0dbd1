"""Changes `out` as a whole: a new graph never stands beside an old word list."""

import ctypes
import filecmp
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from graphpipe.errors import OutputError

from .manifest import MANIFEST_NAME, manifest_text, read_manifest
from .record import FileRecord, RunRecord
from .results import NewFile, StoredFile
from .writing import write_file

_AT_FDCWD = -100
_RENAME_EXCHANGE = 2


def check_out(out: Path, writes_graph: bool = True) -> None:
    if out.exists() and not out.is_dir():
        raise OutputError(f"{out} is a file.", "Set out to a folder.")
    if (earlier := read_manifest(out)) and earlier.graphs and not writes_graph:
        raise OutputError(f"{out} holds a graph, which this result would remove.", "Choose another out.")


def check_names(out: Path, names: Iterable[str]) -> None:
    """Refuse to write files in the place of any that the earlier result did not have."""
    earlier = _earlier_files(out)
    for name in names:
        if os.path.lexists(out / name) and name not in earlier:
            raise OutputError(
                f"{out / name} was not written by graphpipe, and the result would replace it.",
                "Move it away, or choose another out.",
            )


def _earlier_files(out: Path) -> list[str]:
    manifest = read_manifest(out)
    present = {path.name for path in out.glob("*") if not path.is_dir()}
    return [name for name in (manifest.files if manifest else ()) if name in present]


def publish(
    files: Mapping[str, NewFile | StoredFile],
    graphs: list[str],
    out: Path,
    record: RunRecord,
    config_name: str | None = None,
) -> None:
    """Put the files and a manifest in the place of the earlier result, and add them to the record."""
    check_out(out, writes_graph=bool(graphs))
    real_out = out.resolve()
    with _staging(real_out) as staged:
        record.outputs = [_place(file, staged / name) for name, file in files.items()]
        (staged / MANIFEST_NAME).write_text(manifest_text(record, config_name, graphs), encoding="utf-8")
        replaced = _replaceable(real_out, staged, [Path(file.path) for file in record.inputs.values()])
        if {path.name for path in real_out.glob("*")} == set(replaced):
            _swap(staged, real_out)
        else:
            _replace_files(staged, real_out, replaced, graphs)
    record.out = out


@contextmanager
def _staging(out: Path) -> Iterator[Path]:
    """An empty folder on out's file system, for one run at a time. It clears what a killed run left."""
    home = out.parent if not out.exists() or _can_be_swapped(out) else out
    scratch, lock = home / f".{out.name}.staging", home / f".{out.name}.lock"
    with FileLock(lock):
        try:
            shutil.rmtree(scratch, ignore_errors=True)
            (scratch / "result").mkdir(parents=True)
            yield scratch / "result"
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
            lock.unlink()


def _place(file: NewFile | StoredFile, path: Path) -> FileRecord:
    if isinstance(file, NewFile):
        written = write_file(file, path)
        return FileRecord(path.name, written.size, written.sha256)
    # Never a link, so that an edit in `out` cannot reach the cache.
    if file.spare and file.spare.exists():
        shutil.move(file.spare, path)
    else:
        shutil.copyfile(file.path, path)
    return FileRecord(path.name, file.size, file.sha256)


def _can_be_swapped(out: Path) -> bool:
    return out != Path.cwd() and not os.path.ismount(out) and os.access(out.parent, os.W_OK)


def _replaceable(out: Path, staged: Path, inputs: list[Path]) -> list[str]:
    """The files of the earlier run that may go. Any other clash of names is refused."""
    earlier = _earlier_files(out)
    read = {path.resolve() for path in inputs} | {path.parent.resolve() / path.name for path in inputs}
    for new in sorted(staged.iterdir()):
        old = out / new.name
        if old in read and not (new.name in earlier and filecmp.cmp(old, new, shallow=False)):
            raise OutputError(f"{old} is an input, and the result would replace it.", "Choose another out.")
    check_names(out, sorted(path.name for path in staged.iterdir()))
    return [name for name in earlier if out / name not in read or (staged / name).exists()]


def _swap(staged: Path, out: Path) -> None:
    if not out.exists():
        staged.rename(out)
        return
    shutil.copymode(out, staged)
    if not _exchange(staged, out):
        earlier = out.rename(staged.with_name("earlier"))
        try:
            staged.rename(out)
        except BaseException:
            earlier.rename(out)
            raise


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
