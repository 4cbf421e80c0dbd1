"""From `key=value` as people type it to Hydra's override grammar."""

import os
import re
from collections.abc import Callable

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException

from graphpipe.errors import ConfigError

from .schema import takes_text

_OVERRIDE = re.compile(r"\+{0,2}(?P<key>[^\s=+~]+)=(?P<value>.*)|~[\w.@/$-]+(=.*)?", re.DOTALL)
_KEY = re.compile(r"[\w.@/$-]+", re.ASCII)
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_SWEEP_ITEM = re.compile(rf"(?:^|,)\s*({_QUOTED}|(?:\$\{{[^}}]*\}}|[^,])*)")


def is_override(word: str) -> bool:
    return _OVERRIDE.fullmatch(word) is not None


def to_hydra(word: str, is_group: Callable[[str], bool], sweeping: bool) -> str:
    """No config lists our keys or groups, so each is added. The schema refuses the unknown ones."""
    match = _OVERRIDE.fullmatch(word)
    if match is None:
        raise ConfigError(f"{word} is not of the form key=value.")
    key, value = match["key"], match["value"]
    if key is None or key.startswith("hydra/"):
        return word
    if not _KEY.fullmatch(key):
        raise ConfigError(f"The key {key} cannot be set on the command line.", "Set it in a YAML file.")
    if is_group(key.partition("@")[0]) and not value.startswith("{"):
        return f"+{key}={value}"
    return f"++{key}={_spell_value(key, value, sweeping)}"


def _spell_value(key: str, value: str, sweeping: bool) -> str:
    if not sweeping or os.path.lexists(os.path.expanduser(value)):  # noqa: PTH111
        return _spell_item(key, value)
    parsed = _parse(value)
    if parsed and (re.match(r"\w+\(", value) if parsed.is_sweep_override() else False):
        return value
    if parsed and not takes_text(key) and re.search(r"[\[{]", value):
        return value
    return ",".join(_spell_item(key, item) for item in _SWEEP_ITEM.findall(value))


def _spell_item(key: str, value: str) -> str:
    """Quoted, unless it is null, quoted already, or a list, mapping or number for a key that takes one."""
    if value == "null" or re.fullmatch(_QUOTED, value):
        return value
    if not takes_text(key) and (parsed := _parse(value)) and not parsed.is_sweep_override():
        meaning = parsed.value()
        if isinstance(meaning, bool | list | dict) or str(meaning) == value:
            return value
    return quoted(value)


def quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def _parse(value: str) -> Override | None:
    try:
        return OverridesParser.create().parse_override(f"key={value}")
    except HydraException:
        return None
