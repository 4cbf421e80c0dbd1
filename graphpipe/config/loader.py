"""Hydra's config loader, set up for graphpipe. Sweeps send it to their workers."""

import re
from collections.abc import Callable
from functools import partial

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import ConfigRepository
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import ConfigSearchPath
from hydra.errors import ConfigCompositionException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from .files import ConfigFiles
from .resolvers import data_resolvers
from .source import ConfigSource

_IS_HYDRAS = re.compile(r"[+~]*hydra[./]")
_SLOT_OPTION = re.compile(r"\+\+slots\.([^.=]+)\.(?!file=)\w+=")
# Gives a config's `override /lang: char` something to replace.
_REPLACED = "_replaced_"

Load = Callable[[list[str]], DictConfig]


class Loader(ConfigLoaderImpl):
    def __init__(self, source: ConfigSource) -> None:
        self.files = ConfigFiles(source)
        self.config_search_path = create_config_search_path(None)
        self.repository = _Repository(self.files, self.config_search_path)

    def load_configuration(
        self,
        config_name: str | None,
        overrides: list[str],
        run_mode: RunMode,
        from_shell: bool = True,
        validate_sweep_overrides: bool = True,
    ) -> DictConfig:
        compose = super().load_configuration

        def load(words: list[str]) -> DictConfig:
            defaults = self.compute_defaults_list(config_name, words, run_mode)
            for entry in defaults.defaults:
                self.files.check_placement(entry)
            self.files.chosen_groups = [
                group for group, name in defaults.overrides.known_choices.items() if name
            ]
            return compose(config_name, words, run_mode, from_shell, validate_sweep_overrides)

        config = _keeping_slot_paths(partial(_mending_presets, load), overrides)
        config.hydra.overrides.task = [word for word in overrides if not _IS_HYDRAS.match(word)]
        # Relative paths, and so the cache, are the same for all jobs; and a result has its own config.yaml.
        config.hydra.job.chdir = False
        config.hydra.output_subdir = None
        config.hydra.job.name = "graphpipe"
        return config


def _keeping_slot_paths(load: Load, overrides: list[str]) -> DictConfig:
    """Where a slot is just a path, `slots.NAME.boost=2` adds to it. Hydra would replace the path."""
    slot_of = {word: match[1] for word in overrides if (match := _SLOT_OPTION.match(word))}
    config = load([word for word in overrides if word not in slot_of])
    if not slot_of:
        return config
    slots = config.get("slots")
    written = OmegaConf.to_container(slots) if isinstance(slots, DictConfig) else {}
    assert isinstance(written, dict)
    paths = {name: written[name] for name in slot_of.values() if isinstance(written.get(name), str)}
    config = load(sorted(overrides, key=lambda word: slot_of.get(word) in paths))
    for name, path in paths.items():
        OmegaConf.update(config, f"slots.{name}.file", path, force_add=True)
    return config


def _mending_presets(load: Load, overrides: list[str]) -> DictConfig:
    while True:
        try:
            with data_resolvers():
                return load(overrides)
        except ConfigCompositionException as error:
            if (mended := _mend_presets(overrides, str(error))) == overrides:
                raise
            overrides = mended


def _mend_presets(overrides: list[str], complaint: str) -> list[str]:
    """Hydra must be told whether a preset is added or replaces another, and only composing shows which."""
    if clash := re.match(r"Multiple values for ([^\s.]+)\.|(\S+) appears more than once", complaint):
        added = [word for word in overrides if word.startswith(f"+{clash[1] or clash[2]}=")]
        return [word[1:] if [word] == added[-1:] and _REPLACED not in word else word for word in overrides]
    if absent := re.match(r"In '.*': Could not override '([^\s']+)'", complaint):
        stand_in = f"+{absent[1]}={_REPLACED}"
        return overrides if stand_in in overrides else [stand_in, *overrides]
    return overrides


class _Repository(ConfigRepository):
    def __init__(self, files: ConfigFiles, search_path: ConfigSearchPath) -> None:
        self.files = files
        super().__init__(search_path)

    def initialize_sources(self, config_search_path: ConfigSearchPath) -> None:
        super().initialize_sources(config_search_path)
        self.sources.insert(0, self.files)
