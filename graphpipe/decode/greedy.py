"""What the model says without a graph: its best token of each frame."""

from collections.abc import Iterable

import numpy as np

from graphpipe.lang.pieces import CONTINUES, OPENS
from graphpipe.lang.token_text import token_texts
from graphpipe.letter_case import fold
from graphpipe.types.arrays import Floats
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.tokens import Tokens

_SPELLINGS_TRIED = 200


class TokenText:
    """Writes tokens out as text."""

    def __init__(self, tokens: Tokens) -> None:
        self._texts = token_texts(tokens)

    def of_columns(self, columns: Iterable[int]) -> str:
        return b"".join(self._texts[column] for column in columns).decode(errors="replace")

    def of_best_tokens(self, scores: Floats) -> str:
        best = scores.argmax(axis=1)
        return self.of_columns(best[np.diff(best, prepend=-1) != 0].tolist())

    def writes(self, lexicon: Lexicon) -> bool:
        """Whether the tokens of most words are their own letters, which phones are not."""
        if lexicon.of_tokens:
            return True
        spellings = lexicon.spellings
        tried = range(0, len(spellings.word), max(1, len(spellings.word) // _SPELLINGS_TRIED))
        written = (self.of_columns(spellings.labels_of(row) - 1).replace(" ", "") for row in tried)
        words = (
            lexicon.words.names[spellings.word[row]].removeprefix(OPENS).removeprefix(CONTINUES)
            for row in tried
        )
        same = (fold(word) == fold(text) for word, text in zip(words, written, strict=True))
        return 2 * sum(same) > len(tried)
