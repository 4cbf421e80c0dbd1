"""Serves Hydra the YAML files: the user's, a saved run's and the shipped presets."""

from collections.abc import Collection, Iterator, Sequence
from importlib.resources import files
from itertools import islice
from pathlib import Path
from typing import Any

import yaml
from hydra.core.default_element import ResultDefault
from hydra.core.object_type import ObjectType
from hydra.plugins import config_source
from omegaconf import OmegaConf

from graphpipe.errors import InputError

from .migrate import spell_out_defaults
from .saved import PRIMARY_CONFIG, drop_replaced_files, with_paths_located
from .schema import known_keys
from .source import YAML_SUFFIXES, ConfigSource
from .trust import check_harmless, untrusted
from .yaml_text import YamlLoader

SHIPPED_CONFIGS = Path(str(files("graphpipe.configs"))).resolve()
MAX_VALUES = 100_000
_SAVED_RUN = "_saved_run_"


class ConfigFiles(config_source.ConfigSource):
    def __init__(self, source: ConfigSource) -> None:
        if source.folder and not source.folder.is_dir():
            raise InputError(source.folder, None, "no such folder.", "Check --config-dir.")
        # The first folder that has a file wins.
        self.folders = [source.folder, SHIPPED_CONFIGS] if source.folder else [SHIPPED_CONFIGS]
        super().__init__("main", f"file://{self.folders[0]}")
        self.source = source
        self.manifest = source.saved_by()
        self.chosen_groups: Collection[str] = ()  # those whose presets replace a saved run's files
        self.openings: Sequence[str] = ()  # see Placed

    @staticmethod
    def scheme() -> str:
        return "file"

    def available(self) -> bool:
        return True

    def is_group(self, config_path: str) -> bool:
        """A folder named `out` beside the user's config must not turn that key into a group."""
        folders = [SHIPPED_CONFIGS] if config_path in known_keys() else self.folders
        return any((folder / config_path).is_dir() for folder in folders)

    def is_config(self, config_path: str) -> bool:
        # Hydra's own sources would follow `..` to any file, and read it unchecked.
        return ".." in config_path or self._find(config_path) is not None

    def load_config(self, config_path: str) -> config_source.ConfigResult:
        file = self._find(config_path)
        if file is None:
            raise InputError(self.folders[0] / config_path, None, "no such config file.")
        content, text = _read(file), file.read_text(encoding="utf-8-sig")
        if not self._is_trusted(file):
            check_harmless(file, content)
        defaults = content.get("defaults", [])
        if isinstance(defaults, list):
            if config_path == _SAVED_RUN:
                defaults = [entry for entry in defaults if entry != PRIMARY_CONFIG]
                spell_out_defaults(content, text)
                drop_replaced_files(content, self.chosen_groups)
                if self.manifest:
                    content = with_paths_located(content, self.manifest.located)
            elif config_path == self.source.name:
                saved = [f"/{_SAVED_RUN}@_global_"] if self.source.saved else []
                defaults = [*saved, *({group: None} for group in self.openings), *defaults]
            # Unless a file says otherwise, its own keys win over its presets.
            content["defaults"] = defaults if "_self_" in defaults else [*defaults, "_self_"]
        header = self._get_header_dict(text)
        return config_source.ConfigResult(self.provider, self.full_path(), OmegaConf.create(content), header)

    def prepare(self, defaults: Sequence[ResultDefault]) -> None:
        """Take in the final defaults list, before Hydra merges its files."""
        self.chosen_groups = [(entry.config_path or "").rpartition("/")[0] for entry in defaults]
        for entry in defaults:
            self._check_placement(entry)

    def _check_placement(self, entry: ResultDefault) -> None:
        """Only the final defaults list shows under which key a file's content lands."""
        path, package = entry.config_path or "", entry.package or ""
        file, parent = self._find(path), self._find(entry.parent or "")
        is_misplaced = "hydra" in package and package != path.rpartition("/")[0].replace("/", ".")
        if file and not self._is_trusted(file):
            content = {key: value for key, value in _read(file).items() if key != "defaults"}
            check_harmless(file, content, package)
        elif parent and not self._is_trusted(parent) and is_misplaced:
            raise untrusted(parent, f"{path}@{package}")

    def _is_trusted(self, file: Path) -> bool:
        return self.source.trusted or file.resolve().is_relative_to(SHIPPED_CONFIGS)

    def _find(self, config_path: str) -> Path | None:
        if config_path == _SAVED_RUN:
            return self.source.saved
        suffixes = [""] if config_path.lower().endswith(YAML_SUFFIXES) else YAML_SUFFIXES
        candidates = (folder / (config_path + suffix) for folder in self.folders for suffix in suffixes)
        return next(filter(Path.is_file, candidates), None)

    def list(self, config_path: str, results_filter: ObjectType | None) -> list[str]:
        names: list[str] = []
        for path in (path for folder in self.folders for path in (folder / config_path).glob("*")):
            self._list_add_result(names, str(Path(config_path, path.name)), path.name, results_filter)
        return sorted(set(names))


def _read(file: Path) -> dict[str, Any]:
    with file.open(encoding="utf-8") as text:
        content = yaml.load(text, YamlLoader) or {}
    if len(list(islice(_values_in(content), MAX_VALUES + 1))) > MAX_VALUES:
        raise InputError(file, None, f"with its aliases filled in, it has over {MAX_VALUES:,} values.")
    if not isinstance(content, dict):
        raise InputError(
            file, None, "a config is a mapping of keys to values.", "Write lines of `key: value`."
        )
    return content


def _values_in(value: Any) -> Iterator[Any]:
    yield value
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _values_in(item)
