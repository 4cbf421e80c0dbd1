"""Validated options, for stages and for the library alike."""

import os
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    GetCoreSchemaHandler,
    PlainSerializer,
)
from pydantic.fields import FieldInfo
from pydantic_core import CoreSchema

_PACKAGE = Path(__file__).resolve().parents[1]
SAMPLE_DIR, SHIPPED_FOLDER = _PACKAGE / "sample", _PACKAGE / "grammar/slots/grammars"
_SHIPPED_FOLDERS = {"shipped:sample/": SAMPLE_DIR, "shipped:": SHIPPED_FOLDER}


def absolute_path(value: object) -> Path:
    if isinstance(value, bool | dict | list) or value == "" or "\0" in str(value):
        raise ValueError("it should be a path")
    for prefix, folder in _SHIPPED_FOLDERS.items():
        if isinstance(value, str) and f"{value}/".startswith(prefix):
            return folder / value[len(prefix) :]
    # Unlike Path.expanduser, this leaves a name such as ~draft.txt alone.
    return Path(os.path.expanduser(str(value))).absolute()  # noqa: PTH111


def portable_name(path: Path) -> str:
    """For a file that comes with graphpipe, the name that finds it in any install."""
    for prefix, folder in _SHIPPED_FOLDERS.items():
        if path.is_relative_to(folder):
            return prefix + path.relative_to(folder).as_posix()
    return str(path)


FilePath = Annotated[Path, BeforeValidator(absolute_path), PlainSerializer(portable_name, when_used="json")]


class Options(BaseModel):
    """The base of stages, and of the mappings nested in their parameters."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )

    @classmethod
    def fields_by_key(cls) -> dict[str, FieldInfo]:
        return {field.alias or name: field for name, field in cls.model_fields.items()}


@dataclass(frozen=True)
class OneOf:
    """`Annotated[str, OneOf(names)]` is a Literal of `names()`, which are known once plugins are loaded."""

    names: Callable[[], Collection[str]]

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return AfterValidator(self._known).__get_pydantic_core_schema__(source, handler)

    def _known(self, name: str) -> str:
        if name not in self.names():
            raise ValueError(f"it should be one of {', '.join(self.names())}")
        return name
