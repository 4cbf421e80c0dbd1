"""The outputs of the speech model."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from .artifact import artifact
from .symbols import DISAMBIGUATION

# The marks that pieces carry: the first two before a word's first piece, the others where a word goes on.
WORD_START = "▁"
BYTE_LEVEL_WORD_START = "Ġ"
CONTINUATION = "@@"
WORDPIECE_CONTINUATION = "##"
PIECE_MARKS = (WORD_START, BYTE_LEVEL_WORD_START, CONTINUATION, WORDPIECE_CONTINUATION)
NO_BOUNDARY = ""
BLANK_NAME = "<blk>"
Extra = Literal["marks", "capitals", "tags"]
_SPECIAL = re.compile(r"<[^ ]+>|\[[^ ]+\]")


def is_special(name: str) -> bool:
    """Whether a token or a word, such as `<unk>` or `[PAD]`, stands for something other than its letters."""
    return _SPECIAL.fullmatch(name) is not None


def is_disambiguation(name: str) -> bool:
    return DISAMBIGUATION.fullmatch(name) is not None


def shown(token: str) -> str:
    """A token's name for a message, in which a bare space would be lost."""
    return "the space" if token == " " else token


@artifact
@dataclass(frozen=True)
class Tokens:
    """A name for each column of the model's output. In a graph, a token's label is its column plus one."""

    names: tuple[str, ...]
    blank: int  # the blank's column
    # What marks the edge of a word: one of PIECE_MARKS, a separator token such as `|`, or NO_BOUNDARY.
    boundary: str = NO_BOUNDARY
    first_id: int = 0  # the id that the token file gives column 0
    is_hybrid: bool = False  # these are the phones of a Kaldi model, with `<eps>` in the place of the blank
    writes: tuple[Extra, ...] = ()  # besides words, as far as it has tokens for them

    @property
    def blank_label(self) -> int:
        return self.blank + 1

    @cached_property
    def labels(self) -> dict[str, int]:
        """The label of each token but the blank. Of a token with several columns, the last one's."""
        return {name: column + 1 for column, name in enumerate(self.names) if column != self.blank}

    @property
    def label_of_column(self) -> list[int]:
        """The label that spellings have for each column."""
        return [at if at == self.blank_label else self.labels[name] for at, name in enumerate(self.names, 1)]

    @property
    def separator_label(self) -> int | None:
        """The label of the token that stands between words, if the model has one."""
        return None if self.boundary in PIECE_MARKS else self.labels.get(self.boundary)

    def describe(self) -> str:
        return f"{len(self.names):,} tokens; the blank is {self.names[self.blank]}, in column {self.blank}"

    def describe_boundary(self) -> str:
        if self.boundary in (WORD_START, BYTE_LEVEL_WORD_START):
            return f"{self.boundary} opens a word"
        if self.boundary in PIECE_MARKS:
            return f"{self.boundary} continues a word"
        return f"{shown(self.boundary) or 'no token'} separates words"
