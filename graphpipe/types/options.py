"""Validated options, for stages and for the library alike."""

import os
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict
from pydantic.fields import FieldInfo


def absolute_path(value: object) -> Path:
    if isinstance(value, bool | dict | list) or value == "" or "\0" in str(value):
        raise ValueError("it should be a path")
    # Unlike Path.expanduser, this leaves a name such as ~draft.txt alone.
    return Path(os.path.expanduser(str(value))).absolute()  # noqa: PTH111


FilePath = Annotated[Path, BeforeValidator(absolute_path)]


class Options(BaseModel):
    """The base of stages, and of the mappings nested in their parameters."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )

    @classmethod
    def fields_by_key(cls) -> dict[str, FieldInfo]:
        return {field.alias or name: field for name, field in cls.model_fields.items()}
