"""From settings as people type them, or as Python values, to Hydra's override grammar."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeGuard

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException

from graphpipe.errors import ConfigError

from .resolvers import with_full_names
from .saved import without_interpolation
from .schema import known_keys, takes_text

# A word of the command line, such as "lm.scale=0.8", or nested or dotted keys with their values.
Setting = str | Mapping[str, Any]

_OVERRIDE = re.compile(r"\+{0,2}(?P<key>[\w.@/$-]+)=(?P<value>.*)|~[\w.@$-][\w.@/$-]*(=.*)?", re.DOTALL)
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_SWEEP_ITEM = re.compile(rf"(?:^|,)\s*({_QUOTED}|(?:\$\{{[^}}]*\}}|[^,])*)")
_SWEEP_FUNCTION = re.compile(r"(choice|range|glob|sort|shuffle|tag|int|float|str|bool)\(.*\)")


def is_override(word: str) -> bool:
    return _OVERRIDE.fullmatch(word) is not None


def as_words(settings: Iterable[Setting]) -> Iterator[str]:
    for setting in settings:
        if isinstance(setting, str):
            yield setting
            continue
        if not isinstance(setting, Mapping):
            raise ConfigError(
                f"{setting!r} is neither a key=value word nor a mapping.",
                "Give each setting as an argument of its own, and a YAML file as config=.",
            )
        for key, value in setting.items():
            if isinstance(value, Mapping):
                yield from as_words([{f"{key}.{name}": item for name, item in value.items()}])
            else:
                yield f"{key}={literal(value)}"


def sweep_word(key: str, values: Iterable[object]) -> str:
    if not _is_list(values) or not (spelled := ",".join(map(literal, values))):
        raise ConfigError(f"A sweep over {key} needs a list of values.")
    return f"{key}={spelled}"


def _is_list(value: object) -> TypeGuard[Iterable[object]]:
    return isinstance(value, Iterable) and not isinstance(value, str)


def literal(value: object) -> str:
    """The override that means exactly this value."""
    if value is None:
        return "null"
    if isinstance(value, bool | int | float):
        return str(value).lower()
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{key}:{literal(item)}" for key, item in value.items()) + "}"
    if _is_list(value):
        return "[" + ",".join(map(literal, value)) + "]"
    return _quoted(without_interpolation(str(value)))


def to_hydra(word: str, is_group: Callable[[str], bool], sweeping: bool) -> str:
    """No config lists our keys or groups, so each is added. The schema refuses the unknown ones."""
    match = _OVERRIDE.fullmatch(word)
    if match is None:
        raise ConfigError(f"{word} is not of the form key=value.")
    if word.startswith("~") and "." in word and word[1:] in known_keys():
        return f"++{word[1:]}=null"  # a preset may refer to the key, so it must stay
    if match["key"] is None or match["key"].startswith("hydra/"):
        return word
    key, value = _ascii_key(match["key"]), match["value"]
    if key.startswith("hydra."):  # Hydra's own config does list its keys, and refuses a misspelt one
        adding = word[: match.start("key")]
    else:
        adding = "+" if is_group(key.partition("@")[0]) and not value.startswith("{") else "++"
    spell = _spell_sweep if sweeping else _spell_value
    return f"{adding}{key}={with_full_names(spell(key, value))}"


def _ascii_key(key: str) -> str:
    """Hydra's grammar knows no other letters, but a slot may have a Chinese name."""
    return re.sub(r"[^\x00-\x7f]", lambda letter: f"__u{ord(letter[0]):x}__", key)


def typed_key(key: str) -> str:
    return re.sub(r"__u([0-9a-f]{2,5})__", lambda code: chr(int(code[1], 16)), key)


def _spell_sweep(key: str, value: str) -> str:
    # Each job has its own folder anyway, so a comma in `out` is part of its name.
    if key == "out" or _exists(value):
        return _spell_value(key, value)
    is_structure = not takes_text(key) and value.startswith(("[", "{"))
    if (is_structure or _SWEEP_FUNCTION.fullmatch(value)) and _parse(value):
        return value
    return ",".join(_spell_value(key, item) for item in _SWEEP_ITEM.findall(value))


def _spell_value(key: str, value: str) -> str:
    """Quoted, unless it is null, quoted already, or a list, mapping or number for a key that takes one."""
    if value == "null" or re.fullmatch(_QUOTED, value):
        return value
    if "${" in value and _exists(value):
        return literal(value)
    if not takes_text(key) and (parsed := _parse(value)) and not parsed.is_sweep_override():
        meaning = parsed.value()
        # 007 and 1.10 stay text, which a key that takes a number still reads as one.
        if isinstance(meaning, bool | list | dict) or str(meaning) == value:
            return value
    return _quoted(value)


def _exists(path: str) -> bool:
    return os.path.lexists(os.path.expanduser(path))  # noqa: PTH111


def _quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def _parse(value: str) -> Override | None:
    try:
        return OverridesParser.create().parse_override(f"key={value}")
    except HydraException:
        return None
