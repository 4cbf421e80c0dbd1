"""Which YAML files a run starts from."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

from graphpipe.engine.manifest import Manifest, read_manifest
from graphpipe.engine.stage import absolute_path
from graphpipe.errors import ConfigError, InputError

from .saved import PRIMARY_CONFIG

YAML_SUFFIXES = (".yaml", ".yml")


@dataclass(frozen=True)
class ConfigSource:
    folder: Path | None = None  # --config-dir
    name: str = PRIMARY_CONFIG  # --config-name
    saved: Path | None = None  # an earlier run's config, which all else overrides
    trusted: bool = False  # whether the files may run code

    @staticmethod
    def of(path: "ConfigPath", trusted: bool = False) -> "ConfigSource":
        """From a YAML file, which becomes the primary config, or from a folder of presets."""
        if path is None or isinstance(path, ConfigSource):
            source = path or ConfigSource()
        elif (path := absolute_path(path)).is_dir():
            source = ConfigSource(path)
        elif not path.exists():
            raise InputError(path, None, "no such config file or folder.")
        elif path.suffix.lower() not in YAML_SUFFIXES:
            raise InputError(path, None, "a config's name must end in .yaml or .yml.", "Rename it.")
        else:
            source = ConfigSource.in_folder(path.parent, path.name)
        return replace(source, trusted=trusted or source.trusted)

    @staticmethod
    def in_folder(folder: Path, name: str) -> "ConfigSource":
        """Where a decoder owns config.yaml, that name still means the saved config beside it."""
        folder = absolute_path(folder)
        manifest = read_manifest(folder)
        if (
            manifest
            and manifest.config
            and name.removesuffix(".yaml") in ("config", Path(manifest.config).stem)
        ):
            return ConfigSource(folder, saved=folder / manifest.config)
        return ConfigSource(folder, name)

    def on_top_of(self, folder: str | PathLike[str]) -> tuple[str, "ConfigSource"]:
        """The command that repeats the result in a folder, and these files over that result's config."""
        folder = absolute_path(folder)
        manifest = read_manifest(folder)
        if manifest is None or manifest.config is None or not (folder / manifest.config).is_file():
            raise InputError(folder, None, "this holds no result of a run.", "Name the run's out folder.")
        if self.saved:
            raise ConfigError("Two saved runs are named.", "Rerun one of them.")
        return manifest.config_command, replace(self, saved=folder / manifest.config)

    def saved_by(self) -> Manifest | None:
        """The manifest of the run that is being repeated, if one is."""
        return read_manifest(self.saved.parent) if self.saved else None


ConfigPath = str | PathLike[str] | ConfigSource | None
