"""Composes a config with Hydra. It leaves Hydra's global instance alone, so it works inside another app.

Hydra's public `compose` has no such mode, so this module, and no other, uses Hydra's internal classes.
"""

import re
from collections.abc import Iterable

from hydra import version
from hydra._internal.callbacks import Callbacks
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import ConfigRepository, IConfigRepository
from hydra._internal.hydra import Hydra
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.default_element import ResultDefault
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
_OPTION = re.compile(
    r"\+\+(?P<owner>slots\.[^.=]+|lm\.grammar|lm\.mix\.\d+)\.(?!(file|text|arpa|grammar)=)[\w.]+="
)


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
        self.files.openings = []
        words, self.files.openings = place_presets(overrides, config_name, self.repository.load_config)
        config = self._load_keeping_paths(config_name, words, run_mode)
        if self.files.manifest:
            spell_out_guesses(config, self.files.manifest)
        config.hydra.overrides.task = [word for word in overrides if not _HYDRA_OVERRIDE.match(word)]
        # Relative paths, and so the cache, are the same for all jobs; and a result has its own config.yaml.
        config.hydra.job.chdir = False
        config.hydra.output_subdir = None
        config.hydra.job.name = "graphpipe"
        return config

    def _compose_config_from_defaults_list(
        self, defaults: list[ResultDefault], repo: IConfigRepository
    ) -> DictConfig:
        self.files.prepare(defaults)
        # `repo` has kept the saved config as it was before the presets were known.
        return super()._compose_config_from_defaults_list(
            defaults, self.repository if self.files.source.saved else repo
        )

    def _load_keeping_paths(self, name: str | None, words: list[str], mode: RunMode) -> DictConfig:
        """`slots.NAME.boost=2` adds to a slot that is just a path, where Hydra would replace the path."""
        owner_of = {word: match["owner"] for word in words if (match := _OPTION.match(word))}
        config = super().load_configuration(name, [word for word in words if word not in owner_of], mode)
        if not owner_of:
            return config
        written = OmegaConf.to_container(config)
        paths = {owner: path for owner in owner_of.values() if (path := _path_at(written, owner))}
        options_last = sorted(words, key=lambda word: owner_of.get(word) in paths)
        config = super().load_configuration(name, options_last, mode)
        for owner, path in paths.items():
            OmegaConf.update(config, f"{owner}.file", path, force_add=True)
        return config


def _path_at(value: object, key: str) -> str | None:
    """A single value counts as the first of a list."""
    for name in key.split("."):
        if name.isdigit() and not isinstance(value, dict):
            value = {str(n): item for n, item in enumerate(value if isinstance(value, list) else [value])}
        value = value.get(name) if isinstance(value, dict) else None
    return value if isinstance(value, str) else None


class _Repository(ConfigRepository):
    """Looks among our files first, and then among those of Hydra and its plugins."""

    def __init__(self, files: ConfigFiles, search_path: ConfigSearchPath) -> None:
        self.files = files
        super().__init__(search_path)

    def initialize_sources(self, config_search_path: ConfigSearchPath) -> None:
        super().initialize_sources(config_search_path)
        self.sources.insert(0, self.files)
