"""`manifest.json`: what a run read, did and wrote."""

import json
import os
import re
from contextlib import suppress
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import xxhash

from graphpipe.errors import InputError
from graphpipe.types.options import absolute_path

from .record import FileRecord, OutputRecord, RunRecord

MANIFEST_NAME = "manifest.json"
FORMAT_NAME = "graphpipe manifest"
FORMAT_VERSION = 1
_UNREADABLE = (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError)
# A file that came with some install of graphpipe. The first release saved these by their paths.
_INSTALLED = re.compile(
    r".*/(graphpipe/(?P<sample>sample(/.*)?)|(grammar|stages)/slots/grammars/(?P<grammar>.+))"
)


@dataclass(frozen=True)
class Manifest:
    """What later runs need to know of an earlier one."""

    config: str | None  # the saved config's file name
    config_command: str  # the command that makes the result again from it
    inputs: dict[str, FileRecord]
    graphs: list[str]
    outputs: dict[str, OutputRecord]  # by name, the graphs first
    notes: list[str]  # the text of each
    folder: Path  # where the result is now
    written_to: Path | None  # None in a manifest of the first release

    def located(self, path: Path) -> Path:
        """Where a file of that run is now. If the result has moved, the file may have moved with it."""
        if shipped := _INSTALLED.fullmatch(path.as_posix()):
            ours = absolute_path(f"shipped:{shipped['sample'] or shipped['grammar']}")
            return path if path.exists() else ours
        if self.written_to not in (None, self.folder):
            with suppress(ValueError, OSError):  # it is on another drive, or in a folder that is not ours
                moved = Path(os.path.normpath(self.folder / os.path.relpath(path, self.written_to)))
                return moved if moved.exists() else path
        return path

    def changed_inputs(self, inputs: dict[str, FileRecord]) -> list[str]:
        """The keys whose files have other content now, or are new in a folder. Other files do not count."""
        # The files of a folder have the keys KEY/NAME.
        folders = {key.partition("/")[0]: Path(file.path).parent for key, file in self.inputs.items()}

        def has_changed(key: str, now: FileRecord) -> bool:
            if then := self.inputs.get(key):
                return (
                    then.sha256 != now.sha256
                    and self.located(Path(then.path)).resolve() == Path(now.path).resolve()
                )
            folder = folders.get(key.partition("/")[0]) if "/" in key else None
            return folder is not None and self.located(folder).resolve() == Path(now.path).parent.resolve()

        return [key for key, file in inputs.items() if has_changed(key, file)]


def manifest_text(
    record: RunRecord, out: Path, config_name: str | None, graphs: list[str], run_key: str
) -> str:
    manifest = {
        "format": FORMAT_NAME,
        "format_version": FORMAT_VERSION,
        "graphpipe": version("graphpipe-asr"),
        "command": record.command,
        "out": str(out),
        "config": config_name,
        "config_command": record.config_command,
        "graphs": graphs,
        "inputs": {key: asdict(file) for key, file in record.inputs.items()},
        "outputs": {
            file.path: {"size": file.size, "sha256": file.sha256, "xxh3": file.xxh3}
            for file in record.outputs
        },
        "stages": [asdict(stage) for stage in record.stages],
    }
    return _as_json(manifest | {"checksum": _checksum(manifest, run_key)})


def describes_run(folder: Path, run_key: str) -> bool:
    """Whether the folder's manifest is, unedited, that of a run with this key."""
    try:
        manifest = json.loads((folder / MANIFEST_NAME).read_bytes())
        return bool(manifest.pop("checksum") == _checksum(manifest, run_key))
    except _UNREADABLE:
        return False


def _checksum(manifest: dict[str, Any], run_key: str) -> str:
    return xxhash.xxh3_128_hexdigest((run_key + _as_json(manifest)).encode())


def _as_json(manifest: dict[str, Any]) -> str:
    return json.dumps(manifest, indent=1, default=lambda number: number.item()) + "\n"


def read_manifest(folder: Path) -> Manifest | None:
    """None if the folder has none of ours."""
    path = folder / MANIFEST_NAME
    try:
        content = json.loads(path.read_bytes())
        if content["format"] != FORMAT_NAME:
            return None
        if content["format_version"] > FORMAT_VERSION:
            raise InputError(path, None, "a later graphpipe wrote this.", "Upgrade, or use another folder.")
        graphs = content["graphs"]
        return Manifest(
            config=content["config"],
            config_command=content["config_command"],
            inputs={key: FileRecord(**file) for key, file in content["inputs"].items()},
            graphs=graphs,
            outputs={
                name: OutputRecord(name, file["size"], file["sha256"], file.get("xxh3"))
                for name, file in sorted(content["outputs"].items(), key=lambda item: item[0] not in graphs)
            },
            notes=[str(note["text"]) for stage in content["stages"] for note in stage["notes"]],
            folder=folder.resolve(),
            written_to=Path(content["out"]) if "out" in content else None,
        )
    except _UNREADABLE:
        return None
