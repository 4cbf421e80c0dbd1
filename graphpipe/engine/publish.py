"""Changes `out` as a whole: a new graph never stands beside an old word list."""

import ctypes
import errno
import filecmp
import os
import shutil
import stat
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from graphpipe.errors import OutputError

from .manifest import MANIFEST_NAME, manifest_text
from .ownership import check_names, check_out
from .record import FileRecord, RunRecord
from .results import NewFile, StoredFile
from .writing import write_file

_AT_FDCWD = -100
_RENAME_EXCHANGE = 2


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
        record.outputs = [_place(file, staged, name) for name, file in files.items()]
        manifest = manifest_text(record, real_out, config_name, graphs)
        (staged / MANIFEST_NAME).write_text(manifest, encoding="utf-8")
        names = [MANIFEST_NAME, *files]
        replaced = _replaceable(real_out, staged, names, [Path(file.path) for file in record.inputs.values()])
        # Or a power cut could leave empty files in the place of the earlier result.
        for path in [*staged.rglob("*"), staged]:
            _flush(path)
        if _holds_only(real_out, replaced):
            _swap(staged, real_out)
        else:
            _replace_files(staged, real_out, replaced, sorted(names, key=graphs.__contains__))
    record.out = out


@contextmanager
def _staging(out: Path) -> Iterator[Path]:
    """An empty folder on out's file system, for one run at a time. It clears what a killed run left."""
    is_beside = not out.exists() or _can_move(out)
    scratch = (out.parent if not out.exists() or _can_be_swapped(out) else out) / f".{out.name}.staging"
    staged = scratch / "result"
    with _passing_lock((out.parent if is_beside else out) / f".{out.name}.lock"):
        try:
            shutil.rmtree(scratch, ignore_errors=True)
            staged.mkdir(parents=True)
            if out.exists() and scratch.parent != out:
                os.chown(staged, -1, out.stat().st_gid)
                shutil.copystat(out, staged)  # the mode and the access lists
            yield staged
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def _passing_lock(path: Path) -> Iterator[None]:
    """A lock that leaves no file."""
    with ExitStack() as after_release, FileLock(path):
        try:
            yield
        finally:
            try:
                path.unlink()
            except PermissionError:  # Windows removes no open file, which makes it safe to try afterwards
                after_release.callback(_try_to_remove, path)


def _try_to_remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def _place(file: NewFile | StoredFile, staged: Path, name: str) -> FileRecord:
    path = staged / name
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(file, NewFile):
        written = write_file(file, path)
        return FileRecord(name, written.size, written.sha256)
    # Never a link, so that an edit in `out` cannot reach the cache.
    if file.spare and file.spare.exists() and not _hands_down_access(path.parent):
        shutil.move(file.spare, path)
    else:
        shutil.copyfile(file.path, path)
    return FileRecord(name, file.size, file.sha256)


def _hands_down_access(folder: Path) -> bool:
    """Whether new files get the folder's group or access list. One that is moved there does not."""
    with suppress(OSError, AttributeError):  # where there are no extended attributes
        if "system.posix_acl_default" in os.listxattr(folder):
            return True
    return bool(folder.stat().st_mode & stat.S_ISGID)


def _flush(path: Path) -> None:
    try:
        descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    except PermissionError:  # Windows opens no folder
        return
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # the file system cannot flush it
            raise
    finally:
        os.close(descriptor)


def _can_move(out: Path) -> bool:
    return out != Path.cwd() and not os.path.ismount(out) and os.access(out.parent, os.W_OK)


def _can_be_swapped(out: Path) -> bool:
    """Only for a folder with the same owner and group."""
    if not hasattr(os, "geteuid") or not _can_move(out):
        return False
    status = out.stat()
    return status.st_uid == os.geteuid() and status.st_gid in (os.getegid(), *os.getgroups())


def _replaceable(out: Path, staged: Path, names: list[str], inputs: list[Path]) -> list[str]:
    """The files of the earlier run that may go. Any other clash of names is refused."""
    read = {path.resolve() for path in inputs} | {path.parent.resolve() / path.name for path in inputs}
    for name in names:
        if (old := out / name) in read and not filecmp.cmp(old, staged / name, shallow=False):
            raise OutputError(f"{old} is an input, and the result would replace it.", "Choose another out.")
    return [name for name in check_names(out, names) if out / name not in read or name in names]


def _holds_only(out: Path, names: list[str]) -> bool:
    expected = {out / part for name in map(Path, names) for part in (name, *name.parents)}
    return all(path in expected for path in out.rglob("*"))


def _swap(staged: Path, out: Path) -> None:
    if not out.exists():
        staged.rename(out)
        return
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


def _replace_files(staged: Path, out: Path, replaced: list[str], names: list[str]) -> None:
    """At every moment the manifest lists all that is ours, and a graph is there only with its own files."""
    for name in replaced:
        if name != MANIFEST_NAME:
            (out / name).unlink()
            for folder in Path(name).parents[:-1]:
                with suppress(OSError):  # unless it is empty
                    (out / folder).rmdir()
    for name in names:
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (staged / name).replace(out / name)
