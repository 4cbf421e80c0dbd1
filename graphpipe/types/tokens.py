"""The outputs of the speech model."""

import re
from dataclasses import dataclass
from functools import cached_property

from .artifact import artifact

WORD_START = "▁"
CONTINUATION = "@@"
NO_BOUNDARY = ""
_SPECIAL = re.compile(r"<[^ ]+>|\[[A-Z_]{3,}\]")


def is_special(name: str) -> bool:
    """Whether a token or a word, such as `<unk>` or `[PAD]`, stands for something other than its letters."""
    return _SPECIAL.fullmatch(name) is not None


@artifact
@dataclass(frozen=True)
class Tokens:
    """A name for each column of the model's output. In a graph, a token's label is its column plus one."""

    names: tuple[str, ...]
    blank: int  # the blank's column
    # What marks the edge of a word: one of the three constants above, or a separator token such as `|`.
    boundary: str = NO_BOUNDARY

    @property
    def blank_label(self) -> int:
        return self.blank + 1

    @cached_property
    def labels(self) -> dict[str, int]:
        """The label of each token but the blank."""
        return {name: column + 1 for column, name in enumerate(self.names) if column != self.blank}

    @property
    def separator_label(self) -> int | None:
        """The label of the token that stands between words, if the model has one."""
        return None if self.boundary in (WORD_START, CONTINUATION) else self.labels.get(self.boundary)
