"""Where a user's own YAML files are."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from graphpipe.engine.manifest import Manifest, read_manifest
from graphpipe.engine.stage import absolute_path
from graphpipe.errors import InputError

from .saved import PRIMARY_CONFIG


@dataclass(frozen=True)
class ConfigSource:
    """Hydra's --config-dir and --config-name."""

    folder: Path | None = None
    name: str = PRIMARY_CONFIG

    @staticmethod
    def of(path: "ConfigSource | str | PathLike[str] | None") -> "ConfigSource":
        """From a YAML file, which becomes the primary config, or from a folder of presets."""
        if path is None or isinstance(path, ConfigSource):
            return path or ConfigSource()
        path = absolute_path(path)
        if path.is_dir():
            return ConfigSource(path)
        if not path.exists():
            raise InputError(path, None, "no such config file or folder.")
        if path.suffix != ".yaml":
            raise InputError(path, None, "Hydra reads only configs whose names end in .yaml.", "Rename it.")
        return ConfigSource(path.parent, path.stem)

    @staticmethod
    def in_folder(folder: Path, name: str) -> "ConfigSource":
        """Where a decoder owns config.yaml, that name still means the saved config beside it."""
        name = name.removesuffix(".yaml")
        if name == "config" and (manifest := read_manifest(folder)) and manifest.config:
            name = Path(manifest.config).stem
        return ConfigSource(absolute_path(folder), name)

    def saved_by(self) -> Manifest | None:
        """The manifest of the run that saved this config, if one did."""
        manifest = read_manifest(self.folder) if self.folder else None
        return manifest if manifest and manifest.config == f"{self.name}.yaml" else None
