"""Reads the settings out of a composed config, and explains what Hydra and YAML refuse."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from hydra.conf import HydraConf
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import MarkedYAMLError, YAMLError

from graphpipe.errors import ConfigError, InputError, did_you_mean

from .overrides import typed_key
from .schema import FROM_ENVIRONMENT


@contextmanager
def as_running(config: DictConfig) -> Iterator[None]:
    """For ${hydra:...}. Inside another Hydra app, that goes on meaning the app's own."""
    hydra = HydraConfig.instance()
    outer, hydra.cfg = hydra.cfg, hydra.cfg or cast(HydraConf, config)
    try:
        yield
    finally:
        hydra.cfg = outer


def settings_of(config: DictConfig, arguments: Sequence[str] = ()) -> dict[str, Any]:
    """Our keys as plain data, with the interpolations filled in."""
    with config_errors():
        settings = {typed_key(str(key)): _plain(config[key]) for key in config if key != "hydra"}
    if arguments:
        # One sentence is one argument, and not one for each letter.
        settings["arguments"] = [arguments] if isinstance(arguments, str) else list(arguments)
    if "oc.env" in str(config):
        # Any interpolation may lead to the one that reads the environment.
        settings[FROM_ENVIRONMENT] = list(_interpolated(OmegaConf.to_container(config)))
    return settings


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
