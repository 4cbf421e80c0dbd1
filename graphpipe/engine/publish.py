"""Changes `out` as a whole: a new graph never stands beside an old word list."""

import ctypes
import errno
import filecmp
import os
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from graphpipe.errors import OutputError

from .destination import Destination
from .manifest import MANIFEST_NAME, describes_run, manifest_text, read_manifest
from .ownership import check_names, check_out, has_content
from .record import OutputRecord, RunRecord
from .results import NewFile, OutputFiles, StoredFile
from .staging import can_be_swapped, clear_leftovers, copy_access, out_lock

_AT_FDCWD = -100
_RENAME_EXCHANGE = 2


def publish(
    result: OutputFiles, to: Destination, record: RunRecord, config_name: str | None = None, run_key: str = ""
) -> None:
    """Put the files and a manifest in the place of the earlier result, and add them to the record.

    `run_key` stands for all that the result was made from. If that made the earlier one too, it stays.
    """
    check_out(to.out, writes_graph=bool(result.graphs))
    if run_key and describes_run(to.real_out, run_key) and (outputs := _intact_outputs(result, to)):
        record.outputs = outputs
        clear_leftovers(to.real_out)
    else:
        record.outputs = to.stage(result.files)
        manifest = manifest_text(record, to.real_out, config_name, list(result.graphs), run_key)
        (to.staged / MANIFEST_NAME).write_text(manifest, encoding="utf-8")
        _replace_result(result, to.staged, to.real_out, [Path(file.path) for file in record.inputs.values()])
    record.out = to.out


def publish_files(files: Mapping[str, NewFile], out: Path, command: str) -> None:
    """For a result that no stage gave, such as a sweep's table."""
    with ExitStack() as until_done:
        publish(
            OutputFiles({**files}), Destination(out, until_done), RunRecord(command, {}, used_sample=False)
        )


def _intact_outputs(result: OutputFiles, to: Destination) -> list[OutputRecord] | None:
    """The earlier run's files, if all are there. Those yet to be written, as the report is, may differ."""
    earlier = read_manifest(to.real_out)
    if not earlier or earlier.written_to != to.real_out or earlier.outputs.keys() != result.files.keys():
        return None
    for name, file in result.files.items():
        if isinstance(file, StoredFile) and file.sha256 != earlier.outputs[name].sha256:
            return None
        if not to.is_in_out(name, file) and not has_content(to.real_out, earlier.outputs[name]):
            return None
    return [earlier.outputs[name] for name in result.files]


def _replace_result(result: OutputFiles, staged: Path, out: Path, inputs: list[Path]) -> None:
    names = [MANIFEST_NAME, *result.files]
    # Or a power cut could leave empty files in the place of the earlier result.
    for path in [*staged.rglob("*"), staged]:
        _flush(path)
    with out_lock(out):
        replaced = _replaceable(out, staged, names, inputs)
        if can_be_swapped(out) and _holds_only(out, replaced):
            copy_access(out, staged)
            _swap(staged, out)
        else:
            _replace_files(staged, out, replaced, sorted(names, key=result.graphs.__contains__))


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
