"""The interpolations with which presets find their files under `data_dir`."""

from pathlib import Path

from omegaconf import DictConfig, OmegaConf

from .sample import SAMPLE_DIR


def register_resolvers() -> None:
    OmegaConf.register_new_resolver("data", _data, replace=True)
    OmegaConf.register_new_resolver("data_if_present", _data_if_present, replace=True)
    OmegaConf.register_new_resolver("data_fallback", _data_fallback, replace=True)


def _data(*names: str, _root_: DictConfig) -> str:
    """`${data:a,b}`: the first that exists, or else the first, for the error to name."""
    return _data_if_present(*names, _root_=_root_) or str(_data_dir(_root_) / names[0])


def _data_if_present(*names: str, _root_: DictConfig) -> str | None:
    """`${data_if_present:a,b}`: the first that exists, or else null."""
    return next((str(path) for name in names if (path := _data_dir(_root_) / name).exists()), None)


def _data_fallback(preferred: object, *names: str, _root_: DictConfig) -> str | None:
    """`${data_fallback:${.other},a,b}`: null if the other key has a value, or else as `data`."""
    return _data(*names, _root_=_root_) if preferred is None else None


def _data_dir(config: DictConfig) -> Path:
    given = config.get("data_dir")
    return SAMPLE_DIR if given is None else Path(str(given)).expanduser().absolute()
