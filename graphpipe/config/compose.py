"""Composes a config with Hydra. It leaves Hydra's global instance alone, so it works inside another app."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.utils import setup_globals
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from graphpipe.errors import ConfigError

from .overrides import to_hydra
from .resolvers import register_resolvers
from .saved import PRIMARY_CONFIG


class Composer:
    def __init__(self, config_dir: Path | None = None, config_name: str | None = None) -> None:
        if version.getbase() is None:
            version.setbase("1.3")
        setup_globals()
        search_path = create_config_search_path("pkg://graphpipe.configs")
        if config_dir:
            search_path.prepend("user", f"file://{config_dir.absolute()}", SearchPathQuery("schema"))
        self.loader = ConfigLoaderImpl(search_path)
        self.config_name = config_name or PRIMARY_CONFIG

    def compose(self, words: Sequence[str], sweeping: bool = False) -> DictConfig:
        overrides = [to_hydra(word, self.loader.repository.group_exists, sweeping) for word in words]
        with config_errors():
            mode = RunMode.MULTIRUN if sweeping else RunMode.RUN
            return self.loader.load_configuration(self.config_name, overrides, mode)


def settings_of(config: DictConfig) -> dict[str, Any]:
    """Our keys as plain data, with the interpolations filled in."""
    register_resolvers()
    ours = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
    with config_errors():
        return cast(dict[str, Any], OmegaConf.to_container(ours, resolve=True, throw_on_missing=True))


@contextmanager
def config_errors() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        raise ConfigError(str(error) or str(error.__cause__)) from error
