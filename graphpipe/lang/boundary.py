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
    shown,
)

_SEPARATORS = (" ", "<space>", "<SPACE>", "|")
# Alone, Ġ is a Maltese letter, and @@ and ## are punctuation.
_MARKED = {
    WORD_START: re.compile(f"{WORD_START}.*"),
    BYTE_LEVEL_WORD_START: re.compile(f"{BYTE_LEVEL_WORD_START}[A-Za-z]+"),
    CONTINUATION: re.compile(f"[^@]+{CONTINUATION}"),
    WORDPIECE_CONTINUATION: re.compile(f"{WORDPIECE_CONTINUATION}[^#]+"),
}


def find_boundary(names: Collection[str], wanted: str | None, declared: str | None) -> str:
    """`names` are the tokens without the blank, `wanted` is lang.boundary, and `declared` the file's own."""
    if wanted is None:
        return _usual_boundary(names, declared)
    boundary = {"none": NO_BOUNDARY, "space": " "}.get(wanted, wanted)
    if boundary not in (*PIECE_MARKS, NO_BOUNDARY) and boundary not in names:
        raise ConfigError(
            f"lang.boundary={wanted} is not a token.",
            f"Name the token that separates words, or one of: space, none, {', '.join(PIECE_MARKS)}.",
        )
    return boundary


def _usual_boundary(names: Collection[str], declared: str | None) -> str:
    counts = {mark: sum(1 for name in names if piece.fullmatch(name)) for mark, piece in _MARKED.items()}
    mark = max(counts, key=counts.__getitem__)
    # Among letters, one mark is a leftover of the training text.
    if declared and declared in names and counts[mark] <= 1:
        return declared
    if counts[mark]:
        return mark
    separators = [name for name in _SEPARATORS if name in names]
    if len(separators) > 1:
        raise ConfigError(
            f"Both {shown(separators[0])} and {separators[1]} are tokens, and either may separate words.",
            f"Say which: lang.boundary=space for the space, or \"lang.boundary='{separators[1]}'\".",
        )
    return separators[0] if separators else NO_BOUNDARY
