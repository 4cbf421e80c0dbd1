"""Composes a config with Hydra. It leaves Hydra's global instance alone, so it works inside another app.

Hydra's public `compose` has no such mode, so this module, and no other, uses Hydra's internal classes.
"""

import re
from collections.abc import Iterable

from hydra import version
from hydra._internal.callbacks import Callbacks
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import ConfigRepository
from hydra._internal.hydra import Hydra
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.utils import setup_globals
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig, OmegaConf
from packaging.version import Version

from .compose import config_errors
from .files import ConfigFiles
from .migrate import spell_out_guesses
from .overrides import Setting, as_words, to_hydra
from .presets import place_presets
from .source import ConfigSource

_HYDRA_OVERRIDE = re.compile(r"[+~]*hydra[./]")
_SLOT_OPTION = re.compile(r"\+\+slots\.(?P<slot>[^.=]+)\.(?!file=)\w+=")


class Loader(ConfigLoaderImpl):
    def __init__(self, source: ConfigSource) -> None:
        # Inside another Hydra app, these two are already set up.
        if not isinstance(version.getbase(), Version):
            version.setbase("1.3")
        if not OmegaConf.has_resolver("now"):
            setup_globals()
        self.files = ConfigFiles(source)
        self.config_search_path = create_config_search_path(None)
        self.repository = _Repository(self.files, self.config_search_path)

    def overrides(self, settings: Iterable[Setting], sweeping: bool = False) -> list[str]:
        """The settings in Hydra's grammar."""
        words = [to_hydra(word, self.repository.group_exists, sweeping) for word in as_words(settings)]
        words = list(reversed(dict.fromkeys(reversed(words))))
        # Later presets win, and one that is named beside an experiment is meant to.
        return sorted(words, key=lambda word: not word.startswith("+experiment="))

    def compose(self, settings: Iterable[Setting], sweeping: bool = False) -> DictConfig:
        mode = RunMode.MULTIRUN if sweeping else RunMode.RUN
        with config_errors():
            return self.load_configuration(self.files.source.name, self.overrides(settings, sweeping), mode)

    def app(self) -> Hydra:
        """What answers Hydra's own flags."""
        return Hydra("graphpipe", self)

    def context(self, config: DictConfig) -> HydraContext:
        """What a launcher needs."""
        return HydraContext(self, Callbacks(config))

    def load_configuration(
        self, config_name: str | None, overrides: list[str], run_mode: RunMode, *_: bool, **__: bool
    ) -> DictConfig:
        """Hydra calls this too, for its flags and for each job of a sweep."""
        words = place_presets(overrides, config_name, self.repository.load_config)
        defaults = self.compute_defaults_list(config_name, words, run_mode)
        self.files.prepare(defaults.defaults, defaults.overrides.known_choices)
        config = self._load_keeping_slot_paths(config_name, words, run_mode)
        if manifest := self.files.source.saved_by():
            spell_out_guesses(config, manifest)
        config.hydra.overrides.task = [word for word in overrides if not _HYDRA_OVERRIDE.match(word)]
        # Relative paths, and so the cache, are the same for all jobs; and a result has its own config.yaml.
        config.hydra.job.chdir = False
        config.hydra.output_subdir = None
        config.hydra.job.name = "graphpipe"
        return config

    def _load_keeping_slot_paths(self, name: str | None, words: list[str], mode: RunMode) -> DictConfig:
        """Where a slot is just a path, `slots.NAME.boost=2` adds to it. Hydra would replace the path."""
        slot_of = {word: match["slot"] for word in words if (match := _SLOT_OPTION.match(word))}
        config = super().load_configuration(name, [word for word in words if word not in slot_of], mode)
        if not slot_of:
            return config
        slots = config.get("slots")
        written = dict(slots.items_ex(resolve=False)) if isinstance(slots, DictConfig) else {}
        paths = {slot: written[slot] for slot in slot_of.values() if isinstance(written.get(slot), str)}
        options_last = sorted(words, key=lambda word: slot_of.get(word) in paths)
        config = super().load_configuration(name, options_last, mode)
        for slot, path in paths.items():
            OmegaConf.update(config, f"slots.{slot}.file", path, force_add=True)
        return config


class _Repository(ConfigRepository):
    """Looks among our files first, and then among those of Hydra and its plugins."""

    def __init__(self, files: ConfigFiles, search_path: ConfigSearchPath) -> None:
        self.files = files
        super().__init__(search_path)

    def initialize_sources(self, config_search_path: ConfigSearchPath) -> None:
        super().initialize_sources(config_search_path)
        self.sources.insert(0, self.files)
