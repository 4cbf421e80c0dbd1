"""Works out how a model marks the edges of words."""

import re
from collections.abc import Collection

from graphpipe.errors import ConfigError
from graphpipe.types.tokens import (
    BYTE_LEVEL_WORD_START,
    CONTINUATION,
    NO_BOUNDARY,
    PIECE_MARKS,
    WORD_START,
    WORDPIECE_CONTINUATION,
)

# Where a model has a space as well as `|`, the bar is just a character.
_SEPARATORS = (" ", "<space>", "<SPACE>", "|")
# Alone, Ġ is a Maltese letter, and @@ and ## are punctuation.
_MARKED = {
    WORD_START: re.compile(f"{WORD_START}.*"),
    BYTE_LEVEL_WORD_START: re.compile(f"{BYTE_LEVEL_WORD_START}[A-Za-z]+"),
    CONTINUATION: re.compile(f"[^@]+{CONTINUATION}"),
    WORDPIECE_CONTINUATION: re.compile(f"{WORDPIECE_CONTINUATION}[^#]+"),
}


def find_boundary(names: Collection[str], wanted: str | None) -> str:
    """`names` are the tokens without the blank, and `wanted` is the value of lang.boundary."""
    if wanted is None:
        return _usual_boundary(names)
    boundary = {"none": NO_BOUNDARY, "space": " "}.get(wanted, wanted)
    if boundary not in (*PIECE_MARKS, NO_BOUNDARY) and boundary not in names:
        raise ConfigError(
            f"lang.boundary={wanted} is not a token.",
            f"Name the token that separates words, or one of: space, none, {', '.join(PIECE_MARKS)}.",
        )
    return boundary


def _usual_boundary(names: Collection[str]) -> str:
    counts = {mark: sum(1 for name in names if piece.fullmatch(name)) for mark, piece in _MARKED.items()}
    mark = max(counts, key=counts.__getitem__)
    return mark if counts[mark] else next((name for name in _SEPARATORS if name in names), NO_BOUNDARY)
