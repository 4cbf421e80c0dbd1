"""The config that is saved with a result, and that runs it again."""

import re
from collections.abc import Callable, Container, Iterable, Mapping
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf

PRIMARY_CONFIG = "graphpipe"
# Version 1 has no such line.
VERSION_LINE = "# graphpipe config, version 2\n"
# The files that a preset of each group stands for.
_PRESET_FILES = {
    "lang": ("lang.tokens", "lang.lexicon", "lang.extra_lexicon", "lang.tokenizer", "lm.words"),
    "lm": ("lm.arpa", "lm.fst", "lm.text", "lm.grammar"),
    "eval": ("eval.emissions", "eval.audio", "eval.text"),
}


def config_name_beside(files: Container[str]) -> str:
    """Where a decoder owns the usual name, ours gives way."""
    return "graphpipe_config.yaml" if "config.yaml" in files else "config.yaml"


def saved_config_text(values: Mapping[str, Any]) -> str:
    nested: dict[str, Any] = {"defaults": [PRIMARY_CONFIG, "_self_"]}
    for key, value in values.items():
        *groups, name = key.split(".")
        section = nested
        for group in groups:
            section = section.setdefault(group, {})
        section[name] = _with_texts(value, without_interpolation)
    return VERSION_LINE + OmegaConf.to_yaml(nested)


def drop_replaced_files(saved: dict[str, Any], groups: Iterable[str]) -> None:
    """A preset replaces all files of its kind, also those that it has no use for, such as a tokenizer."""
    for key in (key for group in groups for key in _PRESET_FILES.get(group, ())):
        section, name = key.split(".")
        if isinstance(saved.get(section), dict):
            saved[section].pop(name, None)


def with_paths_located(saved: dict[str, Any], locate: Callable[[Path], Path]) -> dict[str, Any]:
    def located(text: str) -> str:
        path = Path(re.sub(r"(\\*)\1\\\$\{", r"\1${", text))
        is_path = path.is_absolute() and path.name
        return without_interpolation(str(now)) if is_path and (now := locate(path)) != path else text

    return _with_texts(saved, located)


def _with_texts(value: Any, convert: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _with_texts(item, convert) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_texts(item, convert) for item in value]
    return convert(value) if isinstance(value, str) else value


def without_interpolation(text: str) -> str:
    """Escape `${`, so that OmegaConf reads a path or a word back as it is."""
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", text)
