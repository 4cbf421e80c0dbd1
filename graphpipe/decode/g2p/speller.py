"""The Speller that guesses the pronunciations which it cannot find."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import compress

import numpy as np

from graphpipe.grammar.hotwords.aliases import as_said
from graphpipe.lang.graphones import MAX_LETTERS
from graphpipe.lang.positions import as_one_word
from graphpipe.lang.speller import Speller, Traced
from graphpipe.lang.transliterate import Transliterator, spelled_in_a_row
from graphpipe.types.artifact import artifact
from graphpipe.types.lexicon import NO_SPELLINGS, Lexicon, Spellings
from graphpipe.types.symbols import EPSILON_NAME, Symbols

from .model import WORD_END, G2pModel, letters_of


@artifact
@dataclass(frozen=True, kw_only=True)
class GuessingSpeller(Speller):
    g2p: G2pModel

    @staticmethod
    def of(speller: Speller, g2p: G2pModel) -> "GuessingSpeller":
        return GuessingSpeller(
            **{each.name: getattr(speller, each.name) for each in fields(Speller)}, g2p=g2p
        )

    @property
    def could_guess(self) -> bool:
        return False

    def trace(self, words: Sequence[str]) -> Traced:
        traced = super().trace(words)
        waiting = np.flatnonzero(~traced.spellings.covers(len(words)))
        if not len(waiting):
            return traced
        phrases = {word: parts for word in waiting.tolist() if (parts := self._parts(words[word]))}
        guessed = as_one_word(spelled_in_a_row(list(phrases.values()), self._spell_parts), self.tokens)
        guessed = guessed.renumbered(np.array(list(phrases), np.int32)).distinct()
        return traced._replace(spellings=traced.spellings.followed_by(guessed))

    def guesses_in(self, lexicon: Lexicon) -> Lexicon:
        """Those of a graph's words whose pronunciations are guesses, in alphabetical order."""
        spelled = (lexicon.words.names[word] for word in np.unique(lexicon.spellings.word).tolist())
        said = sorted({word for name in spelled for word in as_said(name).split(" ")})
        is_lacking = ~super().trace(said).spellings.covers(len(said))
        words = [] if lexicon.of_tokens else list(filter(self._parts, compress(said, is_lacking)))
        found = lexicon.spellings.of_words(lexicon.words.lookup(words).clip(0), len(lexicon.words))
        guesses = Lexicon(Symbols((EPSILON_NAME,)), NO_SPELLINGS).extended(words, found)
        # The words of an alias are not in the graph one by one.
        in_aliases = list(compress(words, ~found.covers(len(words))))
        return guesses.extended(in_aliases, self.spell(in_aliases))

    def _parts(self, word: str) -> list[str]:
        """Cut at hyphens and full stops, in the model's letters. Empty if a character has no stand-in."""
        parts = [letters_of(word, self.g2p.is_turkic)]
        if self.transliterates and not self._letters.issuperset(parts[0]):
            readings = self._transliterator.readings(parts[0])
            parts = [letters_of(part, self.g2p.is_turkic) for part in readings[0]] if readings else []
        is_readable = all(0 < len(part) <= MAX_LETTERS and self._letters.issuperset(part) for part in parts)
        return parts if is_readable else []

    def _spell_parts(self, parts: Sequence[str]) -> Spellings:
        known = super().trace(parts).spellings
        lacking = np.flatnonzero(~known.covers(len(parts)))
        guessed = self.g2p.pronounce([parts[part] for part in lacking.tolist()])
        if separator := self.tokens.separator_label:
            guessed = guessed.with_last(separator, np.ones(len(guessed.word), bool))
        return known.followed_by(guessed.renumbered(lacking))

    @cached_property
    def _letters(self) -> set[str]:
        return set(self.g2p.letters.names) - {WORD_END}

    @cached_property
    def _transliterator(self) -> Transliterator:
        return Transliterator(self._letters)
