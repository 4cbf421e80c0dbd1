"""A key whose values are known only once all plugins are loaded."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from pydantic import AfterValidator, GetCoreSchemaHandler
from pydantic_core import CoreSchema


@dataclass(frozen=True)
class OneOf:
    """`Annotated[str, OneOf(names)]` is checked and described like a Literal of `names()`."""

    names: Callable[[], Collection[str]]

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return AfterValidator(self._known).__get_pydantic_core_schema__(source, handler)

    def _known(self, name: str) -> str:
        if name not in self.names():
            raise ValueError(f"it should be one of {', '.join(self.names())}")
        return name
