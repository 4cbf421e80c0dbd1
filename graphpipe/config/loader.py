"""Hydra's config loader, set up for graphpipe. Sweeps send it to their workers."""

import re
import warnings
from collections.abc import Callable
from functools import partial
from importlib.resources import files
from pathlib import Path

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import ConfigRepository
from hydra._internal.utils import create_config_search_path
from hydra.errors import ConfigCompositionException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from .resolvers import data_resolvers
from .schema import known_keys

SHIPPED_CONFIGS = Path(str(files("graphpipe.configs")))
_IS_HYDRAS = re.compile(r"[+~]*hydra[./]")
_SLOT_OPTION = re.compile(r"\+\+slots\.([^.=]+)\.(?!file=)\w+=")
# Gives a config's `override /lang: char` something to replace.
_REPLACED = "_replaced_"

Load = Callable[[list[str]], DictConfig]


class Loader(ConfigLoaderImpl):
    def __init__(self, user_folder: Path | None) -> None:
        # The first that has a file wins: a user's over a shipped one, and ours over Hydra's.
        search_path = create_config_search_path(None)
        search_path.prepend("main", f"file://{SHIPPED_CONFIGS}")
        if user_folder:
            search_path.prepend("command-line", f"file://{user_folder}")
        self.config_search_path = search_path
        self.repository = _Repository(search_path)

    def load_configuration(
        self,
        config_name: str | None,
        overrides: list[str],
        run_mode: RunMode,
        from_shell: bool = True,
        validate_sweep_overrides: bool = True,
    ) -> DictConfig:
        load = partial(
            super().load_configuration,
            config_name,
            run_mode=run_mode,
            from_shell=from_shell,
            validate_sweep_overrides=validate_sweep_overrides,
        )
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
            with data_resolvers(), warnings.catch_warnings():
                # A file's own keys then win over its presets, which is what people expect.
                warnings.filterwarnings("ignore", "In .*: Defaults list is missing `_self_`")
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
    def group_exists(self, config_path: str) -> bool:
        """A folder named `out` beside the user's config must not turn that key into a group."""
        if config_path in known_keys():
            return (SHIPPED_CONFIGS / config_path).is_dir()
        return super().group_exists(config_path)
