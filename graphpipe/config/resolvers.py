"""The interpolations with which presets find their files under `data_dir`."""

import os
import re
from pathlib import Path

from omegaconf import DictConfig, OmegaConf

from graphpipe.engine.stage import absolute_path
from graphpipe.errors import ConfigError

from .sample import SAMPLE_DIR

_CALL = re.compile(r"((?<!\\)(?:\\\\)*\$\{\s*)(?=data(_if_present|_fallback)?\s*:)")


def with_full_names(text: str) -> str:
    """OmegaConf has one registry a process, and a program that calls us may have its own `data` in it."""
    return _CALL.sub(r"\1graphpipe.", text)


def data(*names: str, _root_: DictConfig) -> str:
    """`${data:a,b}`: the first that exists, or else the first, for the error to name."""
    return data_if_present(*names, _root_=_root_) or str(_data_dir(_root_) / names[0])


def data_if_present(*names: str, _root_: DictConfig) -> str | None:
    """`${data_if_present:a,b}`: the first that exists, or else null."""
    paths = [str(_data_dir(_root_) / name) for name in names]
    return next(filter(os.path.exists, paths), None)


def data_fallback(preferred: object, *names: str, _root_: DictConfig) -> str | None:
    """`${data_fallback:${.other},a,b}`: null if the other key has a value, or else the first that exists."""
    if preferred is not None:
        return None
    if found := data_if_present(*names, _root_=_root_):
        return found
    raise ConfigError(
        f"The preset finds none of its files in {_data_dir(_root_)}; the last that it tried is {names[-1]}.",
        "Check data_dir, or name the file itself, as in lm.arpa=FILE.",
    )


def _data_dir(config: DictConfig) -> Path:
    given = config.get("data_dir")
    return absolute_path(given) if given else SAMPLE_DIR


for resolver in (data, data_if_present, data_fallback):
    OmegaConf.register_new_resolver(f"graphpipe.{resolver.__name__}", resolver, replace=True)
