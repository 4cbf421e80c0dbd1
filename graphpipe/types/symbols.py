"""Names for labels, and the names that are reserved."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

import numpy as np

from .arrays import Ints
from .artifact import artifact

EPSILON_NAME = "<eps>"
BACKOFF_NAME = "#0"
SENTENCE_START = "<s>"
SENTENCE_END = "</s>"
MISSING = -1
DISAMBIGUATION = re.compile("#[0-9]+")
# These have a meaning in graphs, and so cannot be words.
RESERVED_SYMBOL = re.compile(f"{EPSILON_NAME}|{SENTENCE_START}|{SENTENCE_END}|{DISAMBIGUATION.pattern}")
# Slot tags and the like: they have no case, and stay whole when text is cut into characters.
TAG = re.compile(r"(<[^<>\s]{1,100}>|\$[A-Za-z_][A-Za-z0-9_]*)")


@artifact
@dataclass(frozen=True)
class Symbols:
    """Distinct names. A name's id is its place."""

    names: tuple[str, ...]

    @cached_property
    def ids(self) -> dict[str, int]:
        return dict(zip(self.names, range(len(self.names)), strict=True))

    def __len__(self) -> int:
        return len(self.names)

    def __contains__(self, name: str) -> bool:
        return name in self.ids

    def lookup(self, names: Iterable[str]) -> Ints:
        """Each name's id, or MISSING."""
        return np.fromiter(map(self.ids.get, names, repeat(MISSING)), np.int32)

    def extended(self, names: Iterable[str]) -> "Symbols":
        """These symbols, and after them those of `names` that are new."""
        new = dict.fromkeys(names)
        for known in filter(new.__contains__, self.names):
            del new[known]
        return Symbols((*self.names, *new))
