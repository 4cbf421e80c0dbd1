"""Spells any word in the model's tokens."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from graphpipe.types.arrays import gather_rows, offsets_of, row_of_items
from graphpipe.types.artifact import artifact
from graphpipe.types.lexicon import Lexicon, Spellings
from graphpipe.types.tokens import Tokens


@artifact
@dataclass(frozen=True)
class Speller:
    tokens: Tokens
    given: Lexicon

    def spell(self, words: Sequence[str]) -> Spellings:
        """Number words by their place in the list, and leave out those that cannot be spelled."""
        spellings = self.given.spellings
        by_word = np.argsort(spellings.word, kind="stable")
        first = offsets_of(np.bincount(spellings.word, minlength=len(self.given.words)))
        offsets, rows = gather_rows(first, self.given.words.lookup(words).clip(0))
        return spellings.take(by_word[rows])._replace(word=row_of_items(offsets))
