"""The config keys of slots."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from graphpipe.formats.tables import Layout, layout_of
from graphpipe.types.options import FilePath, Options

from .tags import WHOLE_LANGUAGE

Format = Literal["phrases", "openfst", "jsgf", "srgs", "arpa"]


def key_of(name: str) -> str:
    """The config key under which a slot's options stand."""
    return "lm.grammar" if name == WHOLE_LANGUAGE else f"slots.{name}"


class SlotOptions(Options):
    """One slot."""

    file: FilePath | None = Field(None, description="The grammar. It may be compressed.")
    runtime: bool = Field(False, description="The slot is filled for each request, and its file is optional.")
    optional: bool = Field(False, description="Leave the slot out if nothing has its tag. Presets set this.")
    format: Format | None = Field(None, description="The file's format. Default: by its content.")
    boost: float = Field(
        0.0,
        ge=-1000,
        le=1000,
        description="Taken off the cost of each phrase but the empty one. lm.scale scales it.",
    )
    share: bool = Field(False, description="Keep one copy of the slot, which forgets the words before it.")
    normalize: bool | None = Field(
        None, description="Scale the phrases' probabilities to sum to 1. Default: for lists."
    )
    determinize: bool | None = Field(
        None,
        description="Make it epsilon-free, deterministic and minimal. Default: where possible, but for ARPA.",
    )
    drop_unspellable: bool | None = Field(
        None,
        description="Drop phrases that cannot be spelled, or refuse them. Default: true, but for OpenFst.",
    )
    match_case: bool = Field(
        False, description="Put the words in upper or lower case, whichever most of the LM's are in."
    )
    counts: bool | None = Field(
        None, description="Lists: true if each line ends in a count, false if none does."
    )
    columns: Annotated[Layout, BeforeValidator(layout_of)] = Field(
        None,
        description="Lists: a table's columns `spoken`, `written` and `count`; `skip`; `total`. Or false.",
    )
    words: FilePath | None = Field(None, description="OpenFst: the symbol table, for numeric labels.")
    acceptor: bool | None = Field(
        None, description="OpenFst text: whether an arc has one label. Default: by its content."
    )
    rule: str | None = Field(
        None, description="JSGF and SRGS: the rule to use. Default: the root or public one."
    )

    @property
    def path(self) -> Path:
        """Only a run-time slot may have none."""
        assert self.file
        return self.file
