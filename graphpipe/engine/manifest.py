"""`manifest.json`: what a run read, did and wrote."""

import json
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path

from graphpipe.errors import InputError

from .record import FileRecord, RunRecord

MANIFEST_NAME = "manifest.json"
FORMAT_NAME = "graphpipe manifest"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Manifest:
    """What later runs need to know of an earlier one."""

    config: str | None  # the saved config's file name
    config_command: str  # the command that makes the result again from it
    inputs: dict[str, FileRecord]
    graphs: list[str]
    outputs: dict[str, FileRecord]  # by name, the graphs first
    notes: list[str]  # the text of each

    def changed_inputs(self, inputs: dict[str, FileRecord]) -> list[str]:
        """The keys whose files have other content now. A new file in a folder counts."""
        return [
            key
            for key, file in inputs.items()
            if (self.inputs[key].sha256 != file.sha256 if key in self.inputs else "/" in key)
        ]


def manifest_text(record: RunRecord, config_name: str | None, graphs: list[str]) -> str:
    manifest = {
        "format": FORMAT_NAME,
        "format_version": FORMAT_VERSION,
        "graphpipe": version("graphpipe-asr"),
        "command": record.command,
        "config": config_name,
        "config_command": record.config_command,
        "graphs": graphs,
        "inputs": {key: asdict(file) for key, file in record.inputs.items()},
        "outputs": {file.path: {"size": file.size, "sha256": file.sha256} for file in record.outputs},
        "stages": [asdict(stage) for stage in record.stages],
    }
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
                name: FileRecord(name, file["size"], file["sha256"])
                for name, file in sorted(content["outputs"].items(), key=lambda item: item[0] not in graphs)
            },
            notes=[str(note["text"]) for stage in content["stages"] for note in stage["notes"]],
        )
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return None
