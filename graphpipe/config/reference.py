"""Describes the keys, for --help, completion and the manual.

`python -m graphpipe.config.reference > docs/config.md` writes the manual's page.
"""

import json
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Literal, get_args, get_origin

from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from graphpipe.engine.stage import types_of

from .schema import known_keys

_TYPE_NAMES = {Path: "path", str: "text", int: "integer", float: "number", tuple: "list", dict: "mapping"}
_PAGE_HEAD = """\
# Config keys

<!-- Generated from the schema: python -m graphpipe.config.reference > docs/config.md -->

Set a key on the command line as `lm.scale=0.8`, or in YAML as `lm: {scale: 0.8}`. `null` stands for the
default, and an unknown key is refused. [The command line](command-line.md) covers presets and config files.
"""


@dataclass(frozen=True)
class Key:
    name: str
    kinds: list[str]  # the types of value that it takes, beside its choices
    choices: list[str]
    default: str
    description: str

    def summary(self) -> str:
        choices = f" One of {', '.join(self.choices)}." if len(self.choices) > 1 and not self.kinds else ""
        choices = "" if self.choices == ["true", "false"] else choices
        return self.description + choices + (f" Default: {self.default}." if self.default else "")


def described_keys() -> list[Key]:
    """Those that name the inputs first, then the keys without a section."""
    keys = [_describe(name, field) for name, field in known_keys().items() if name != "arguments"]
    return sorted(keys, key=lambda key: (_section(key) not in ("lang", "lm"), _section(key), key.name))


def _options() -> list[Key]:
    """The options of each entry of a mapping, such as a slot's."""
    return [
        _describe(f"{name}.NAME.{option}", option_field)
        for name, field in known_keys().items()
        if get_origin(field.annotation) is dict
        for option, option_field in getattr(get_args(field.annotation)[1], "model_fields", {}).items()
    ]


def _section(key: Key) -> str:
    return key.name.partition(".")[0] if "." in key.name else ""


def _describe(name: str, field: FieldInfo) -> Key:
    kinds: list[str] = []
    choices: list[str] = []
    for kind in types_of(field):
        if kind is bool or get_origin(kind) is Literal:
            choices += map(_typed, get_args(kind) or (True, False))
        elif kind is not type(None):
            kind = get_origin(kind) or kind
            kinds.append(_TYPE_NAMES.get(kind) or ("size" if kind.__name__ == "ByteSize" else kind.__name__))
    has_default = not field.is_required() and field.default not in (None, (), [], {})
    return Key(name, kinds, choices, _typed(field.default) if has_default else "", field.description or "")


def _typed(value: object) -> str:
    plain = to_jsonable_python(value)
    return plain if isinstance(plain, str) else json.dumps(plain)


def reference_page() -> str:
    lines = [_PAGE_HEAD]
    for section, keys in groupby([*described_keys(), *_options()], _section):
        lines += [f"## {section or 'General'}\n", "| Key | Value | Default | Meaning |", "| --- " * 4 + "|"]
        for key in keys:
            value = ", ".join([*key.kinds, *(f"`{choice}`" for choice in key.choices)])
            meaning = key.description.replace("<", "\\<").replace("|", "\\|")
            lines.append(f"| `{key.name}` | {value} | {key.default and f'`{key.default}`'} | {meaning} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    print(reference_page(), end="")
