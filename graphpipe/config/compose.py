"""Composes a config with Hydra. It leaves Hydra's global instance alone, so it works inside another app."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hydra import version
from hydra.core.utils import setup_globals
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from packaging.version import Version
from yaml import MarkedYAMLError, YAMLError

from graphpipe.errors import ConfigError, InputError, did_you_mean

from .loader import Loader
from .overrides import Setting, as_words, to_hydra, typed_key
from .resolvers import data_resolvers
from .schema import FROM_ENVIRONMENT
from .source import ConfigSource


class Composer:
    def __init__(self, source: ConfigSource) -> None:
        if source.folder and not source.folder.is_dir():
            raise InputError(source.folder, None, "no such folder.", "Check --config-dir.")
        if not isinstance(version.getbase(), Version):
            version.setbase("1.3")
        if not OmegaConf.has_resolver("now"):
            setup_globals()
        self.source = source
        self.loader = Loader(source)

    def overrides(self, settings: Iterable[Setting], sweeping: bool = False) -> list[str]:
        words = [to_hydra(word, self.loader.repository.group_exists, sweeping) for word in as_words(settings)]
        words = list(reversed(dict.fromkeys(reversed(words))))
        # Later presets win, and one that is named beside an experiment is meant to.
        return sorted(words, key=lambda word: not word.startswith("+experiment="))

    def compose(self, settings: Iterable[Setting], sweeping: bool = False) -> DictConfig:
        mode = RunMode.MULTIRUN if sweeping else RunMode.RUN
        with config_errors():
            return self.loader.load_configuration(self.source.name, self.overrides(settings, sweeping), mode)


def settings_of(config: DictConfig) -> dict[str, Any]:
    """Our keys as plain data, with the interpolations filled in."""
    with config_errors(), data_resolvers():
        settings = {typed_key(str(key)): _plain(config[key]) for key in config if key != "hydra"}
    written = OmegaConf.to_container(config)
    # Any interpolation may lead to the one that reads the environment.
    return settings | ({FROM_ENVIRONMENT: list(_interpolated(written))} if "oc.env" in str(config) else {})


def _interpolated(section: Any, prefix: str = "") -> Iterator[str]:
    for name, value in section.items():
        if "${" in str(value):
            yield f"{prefix}{name}"
            yield from _interpolated(value, f"{prefix}{name}.") if isinstance(value, dict) else ()


def _plain(value: Any) -> Any:
    if isinstance(value, DictConfig):
        return {typed_key(str(key)): _plain(value[key]) for key in value}
    return OmegaConf.to_container(value, resolve=True) if OmegaConf.is_config(value) else value


@contextmanager
def config_errors() -> Iterator[None]:
    """Hydra and YAML report a user's mistakes in many ways."""
    try:
        yield
    except MissingConfigException as error:
        raise _missing_config(error) from error
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        assert mark
        raise InputError(
            Path(mark.name), mark.line + 1, f"this is not valid YAML: {error.problem}."
        ) from error
    except UnicodeDecodeError as error:
        raise ConfigError("A config file is not UTF-8 text.", "Save it as UTF-8.") from error
    except RecursionError as error:
        raise ConfigError("The config includes itself, or is nested too deeply.") from error
    except (HydraException, OmegaConfBaseException, YAMLError, ValueError, OSError) as error:
        raise _own_error(error) or ConfigError(str(error) or str(error.__cause__)) from None


def _own_error(error: BaseException | None) -> ConfigError | None:
    """OmegaConf wraps what a resolver raises."""
    return error if error is None or isinstance(error, ConfigError) else _own_error(error.__context__)


def _missing_config(error: MissingConfigException) -> ConfigError:
    group, _, name = str(error.missing_cfg_file).partition("/")
    if group == "hydra" and name.startswith("launcher/"):
        return ConfigError(
            f"Hydra has no {name}. It has: {', '.join(error.options or ())}.",
            "Install graphpipe-asr[joblib] for joblib, or graphpipe-asr[slurm] for submitit_slurm.",
        )
    if not name or not error.options:
        return ConfigError(
            f"There is no config {error.missing_cfg_file}.", "Check --config-dir and its name."
        )
    near = did_you_mean(name, error.options) or "A file goes under a key, as in lm.arpa=FILE."
    return ConfigError(f"{group} has no preset {name}. It has: {', '.join(error.options)}.", near)
