"""Which files in `out` may be replaced or removed: those whose content is what graphpipe wrote."""

import hashlib
import os
from collections.abc import Collection, Iterable
from pathlib import Path

from graphpipe.errors import OutputError

from .inputs import file_digest
from .manifest import MANIFEST_NAME, read_manifest
from .record import OutputRecord

_MOVE_IT = "Move it away, or choose another out."


def check_out(out: Path, writes_graph: bool = True) -> None:
    if out.exists() and not out.is_dir():
        raise OutputError(f"{out} is a file.", "Set out to a folder.")
    if (earlier := read_manifest(out)) and earlier.graphs and not writes_graph:
        raise OutputError(f"{out} holds a graph, which this result would remove.", "Choose another out.")


def check_names(out: Path, names: Collection[str]) -> list[str]:
    """Refuse to write files in the place of a user's. Returns the earlier result's files, graphs first."""
    manifest = read_manifest(out)
    written = manifest.outputs if manifest else {}
    own = [name for name, file in written.items() if has_content(out, file)]
    own += [MANIFEST_NAME] if manifest else []
    # An edited graph cannot stay either: it would stand beside a new word list.
    for name in [*names, *(name for name in written if manifest and name in manifest.graphs)]:
        if os.path.lexists(out / name) and name not in own:
            cause = "has changed since it was written" if name in written else "was not written by graphpipe"
            raise OutputError(f"{out / name} {cause}, and the result would replace it.", _MOVE_IT)
    for folder in {out / folder for name in names for folder in Path(name).parents[:-1]}:
        if folder.is_symlink() or folder.is_file():
            raise OutputError(f"{folder} is a link or a file, and the result needs a folder there.", _MOVE_IT)
    return own


def remove_own_files(out: Path, names: Iterable[str]) -> None:
    """Remove those of these files that are as the folder's manifest describes them."""
    if manifest := read_manifest(out):
        for name in manifest.outputs.keys() & names:
            if has_content(out, manifest.outputs[name]):
                (out / name).unlink(missing_ok=True)


def has_content(out: Path, file: OutputRecord) -> bool:
    out = out.resolve()
    path = out / file.path
    try:
        # Neither a link, nor a name that leads out of the folder.
        is_plain = path.is_relative_to(out) and path.resolve() == path and path.is_file()
        if not is_plain or path.stat().st_size != file.size:
            return False
        return (
            file_digest(path) == file.xxh3 if file.xxh3 else file_digest(path, hashlib.sha256) == file.sha256
        )
    except OSError:
        return False
