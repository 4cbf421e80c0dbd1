"""What the model says without a graph: its best token of each frame."""

import re
from collections.abc import Iterable

import numpy as np

from graphpipe.lang.alphabet import byte_table
from graphpipe.lang.pieces import CONTINUES, OPENS
from graphpipe.letter_case import fold
from graphpipe.types.arrays import Floats
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.tokens import CONTINUATION, WORD_START, WORDPIECE_CONTINUATION, Tokens, is_special

_BYTE = re.compile(r"<0x([0-9A-F]{2})>")
_SPELLINGS_TRIED = 200


class TokenText:
    """Writes tokens out as text."""

    def __init__(self, tokens: Tokens) -> None:
        bytes_of = {char: byte for byte, char in enumerate(byte_table(tokens))}
        self._texts = [_text_of(name, tokens.boundary, bytes_of) for name in tokens.names]
        self._texts[tokens.blank] = b""

    def of_columns(self, columns: Iterable[int]) -> str:
        return b"".join(self._texts[column] for column in columns).decode(errors="replace")

    def of_best_tokens(self, scores: Floats) -> str:
        best = scores.argmax(axis=1)
        return self.of_columns(best[np.diff(best, prepend=-1) != 0].tolist())

    def writes(self, lexicon: Lexicon) -> bool:
        """Whether the tokens of most words are their own letters, which phones are not."""
        spellings = lexicon.spellings
        tried = range(0, len(spellings.word), max(1, len(spellings.word) // _SPELLINGS_TRIED))
        written = (self.of_columns(spellings.labels_of(row) - 1).replace(" ", "") for row in tried)
        words = (
            lexicon.words.names[spellings.word[row]].removeprefix(OPENS).removeprefix(CONTINUES)
            for row in tried
        )
        same = (fold(word) == fold(text) for word, text in zip(words, written, strict=True))
        return 2 * sum(same) > len(tried)


def _text_of(name: str, boundary: str, bytes_of: dict[str, int]) -> bytes:
    if name == boundary:
        return b" "
    if byte := _BYTE.fullmatch(name):
        return bytes.fromhex(byte[1])
    if is_special(name):
        return b""
    if boundary == CONTINUATION:
        name = name.removesuffix(boundary) if name.endswith(boundary) else f"{name} "
    elif boundary == WORDPIECE_CONTINUATION:
        name = name.removeprefix(boundary) if name.startswith(boundary) else f" {name}"
    name = name.replace(WORD_START, " ")
    return b"".join(bytes([bytes_of[char]]) if char in bytes_of else char.encode() for char in name)
