"""The config keys of slots."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from graphpipe.types.options import FilePath, Options

SHIPPED_PREFIX = "shipped:"
SHIPPED_FOLDER = Path(__file__).resolve().parent / "grammars"

Format = Literal["phrases", "openfst", "jsgf", "arpa"]


def _locate(file: Any) -> Any:
    is_shipped = isinstance(file, str) and file.startswith(SHIPPED_PREFIX)
    return SHIPPED_FOLDER / file.removeprefix(SHIPPED_PREFIX) if is_shipped else file


class SlotOptions(Options):
    """One slot. docs/slots.md describes each option."""

    file: Annotated[FilePath, BeforeValidator(_locate)]
    format: Format | None = None
    boost: float = Field(0.0, ge=-1000, le=1000)
    share: bool = False
    normalize: bool | None = None
    determinize: bool | None = None
    drop_unspellable: bool | None = None
    match_case: bool = False
    counts: bool | None = None
    words: FilePath | None = None
    acceptor: bool | None = None
    rule: str | None = None
