"""`manifest.json`: what a run read, did and wrote."""

import json
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

from graphpipe.errors import OutputError

from .record import RunRecord

MANIFEST_NAME = "manifest.json"
FORMAT_NAME = "graphpipe manifest"
FORMAT_VERSION = 1


def manifest_text(record: RunRecord, config_name: str, graphs: list[str]) -> str:
    manifest = {
        "format": FORMAT_NAME,
        "format_version": FORMAT_VERSION,
        "graphpipe": version("graphpipe-asr"),
        "command": record.command,
        "config": config_name,
        "graphs": graphs,
        "inputs": {key: asdict(file) for key, file in record.inputs.items()},
        "outputs": {file.path: {"size": file.size, "sha256": file.sha256} for file in record.outputs},
        "stages": [asdict(stage) for stage in record.stages],
    }
    return json.dumps(manifest, indent=1) + "\n"


def listed_files(out: Path) -> list[str]:
    """The files that an earlier run wrote to `out`: its graphs first, its manifest last."""
    try:
        manifest = json.loads((out / MANIFEST_NAME).read_bytes())
        if manifest["format"] != FORMAT_NAME:
            return []
        if manifest["format_version"] > FORMAT_VERSION:
            raise OutputError(f"{out} was written by a later graphpipe.", "Upgrade, or choose another out.")
        return list(dict.fromkeys([*manifest["graphs"], *manifest["outputs"], MANIFEST_NAME]))
    except (OSError, ValueError, KeyError, TypeError):
        return []
