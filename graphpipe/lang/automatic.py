"""Spells words from their letters, for a model whose tokens are characters or pieces."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import chain

import numpy as np

from graphpipe.errors import ConfigError
from graphpipe.formats.piece_models import BYTE_PIECES
from graphpipe.letter_case import fold
from graphpipe.notes import examples, warn
from graphpipe.types.arrays import Ints, offsets_of, row_of_items
from graphpipe.types.artifact import artifact
from graphpipe.types.lexicon import NO_SPELLINGS, Lexicon, Spellings
from graphpipe.types.tokens import BYTE_LEVEL_WORD_START, PIECE_MARKS, WORD_START, Tokens, is_special

from .alphabet import (
    SEGMENT,
    UNSPACED,
    are_characters,
    are_phones,
    byte_table,
    plain_names,
    spaces_every_character,
)
from .punctuation import bare_marks, other_cases, writes_capitals
from .tokenizer import Tokenizer, tokenizer_from_tokens
from .unicode_forms import CharacterSet

Spell = Callable[[Sequence[str]], Spellings]
_WORDS_PROBED = 200
# A lexicon of characters still has its exceptions, such as words whose hyphen is left out.
_LEAST_AGREEMENT = 0.75


@artifact
@dataclass(frozen=True)
class AutomaticSpeller:
    tokens: Tokens
    tokenizer: Tokenizer
    # Where letters are not to be trusted, Chinese words still have one spelling: their characters.
    unspaced_only: bool

    def spell(self, words: Sequence[str]) -> Spellings:
        """As `Speller.spell`, but in other cases than the given one only if the model writes both."""
        spellings = self._spell_as_given(words)
        more = bare_marks(self.tokens, words)
        if self._writes_capitals and (forms := list(other_cases(words))):
            places, texts = zip(*forms, strict=True)
            more = more.followed_by(self._spell_as_given(texts).renumbered(np.array(places)))
        return spellings.followed_by(more).distinct() if len(more.word) else spellings

    @cached_property
    def _writes_capitals(self) -> bool:
        return not self.unspaced_only and writes_capitals(self.tokens)

    def _spell_as_given(self, words: Sequence[str]) -> Spellings:
        if not all(map(str.isascii, words)):
            words = [word if word.isascii() else self._characters.rewrite(word) for word in words]
        if self.unspaced_only:
            return _spell_some(self._spell_unspaced, words, [bool(UNSPACED.fullmatch(w)) for w in words])
        is_text = np.array([word[:1] not in "<[" or not is_special(word) for word in words], bool)
        is_unspaced = np.array([not w.isascii() and bool(UNSPACED.search(w)) for w in words], bool)
        spaced = _spell_some(self._spell_spaced, words, is_text & ~is_unspaced)
        return spaced.followed_by(_spell_some(self._spell_unspaced, words, is_text & is_unspaced))

    @cached_property
    def _characters(self) -> CharacterSet:
        spells_bytes = byte_table(self.tokens) or BYTE_PIECES[-1] in self.tokens.labels
        return CharacterSet([] if spells_bytes else plain_names(self.tokens))

    def _spell_spaced(self, words: Sequence[str]) -> Spellings:
        spellings = self._cut(words)
        if self.tokens.boundary == BYTE_LEVEL_WORD_START:
            # These models write the first word of a sentence without the mark, and the others with it.
            return spellings.followed_by(self._cut([f" {word}" for word in words])).distinct()
        if separator := self.tokens.separator_label:
            return spellings.with_last(separator, np.ones(len(spellings.word), bool))
        return spellings

    def _spell_unspaced(self, words: Sequence[str]) -> Spellings:
        """The model need not see a word's edge where the LM does, so the boundary is optional."""
        ways = [self._spell_spaced(words)]
        if self.tokens.separator_label:
            ways.append(self._cut(words))
        if self.tokens.boundary == WORD_START:
            ways.append(self.tokenizer.cut_inside_word(words))
        if self.tokens.boundary in PIECE_MARKS:
            ways.append(_spell_in_segments(self._spell_segments_plainly, words))
        if self._spaces_every_character:
            ways.append(_spell_in_segments(self._cut, words))
        return reduce(Spellings.followed_by, ways).distinct()

    @cached_property
    def _spaces_every_character(self) -> bool:
        return spaces_every_character(self.tokens)

    def _spell_segments_plainly(self, segments: Sequence[str]) -> Spellings:
        """Chinese characters as the tokens of the same name, which WeNet adds to an English tokenizer's."""
        is_character = np.array([bool(UNSPACED.match(segment)) for segment in segments])
        found = [
            place for place in np.flatnonzero(is_character).tolist() if segments[place] in self.tokens.labels
        ]
        characters = Spellings.of(found, [[self.tokens.labels[segments[place]]] for place in found])
        return characters.followed_by(_spell_some(self._cut, segments, ~is_character))

    def _cut(self, words: Sequence[str]) -> Spellings:
        """A tokenizer may normalise a word away, and leave only the mark that opens it."""
        spellings = self.tokenizer.cut(words)
        mark = self.tokens.labels.get(WORD_START, 0)
        is_mark = (np.diff(spellings.offsets) == 1) & (spellings.labels[spellings.offsets[:-1]] == mark)
        return spellings.keeping(~is_mark)


def speller_from_tokens(tokens: Tokens, given: Lexicon | None, forced: bool) -> AutomaticSpeller | None:
    """For a model without a tokenizer. Unless `forced`, it spells only where letters can be trusted."""
    is_trusted = forced or (_spells_by_letters(given, tokens) if given else not are_phones(tokens))
    if not is_trusted and not any(map(UNSPACED.search, tokens.names)):
        if given:
            return None
        raise ConfigError(
            f"The tokens look like phones ({examples(plain_names(tokens))}), which letters cannot spell.",
            "Add lang.lexicon=FILE. If they are letters or pieces after all, set lang.auto_spell=true.",
        )
    if is_trusted and not are_characters(tokens):
        text = "pieces are guessed from the token list; set lang.tokenizer to get the model's own"
        warn("tokenizer", text, guessed=True)
    return AutomaticSpeller(tokens, tokenizer_from_tokens(tokens), unspaced_only=not is_trusted)


def _spells_by_letters(lexicon: Lexicon, tokens: Tokens) -> bool:
    """Whether the lexicon does what automatic spelling would. If not, the tokens may be phones."""
    spellings = lexicon.spellings
    verdicts = []
    for row in range(0, len(spellings.word), len(spellings.word) // _WORDS_PROBED + 1):
        word = lexicon.words.names[spellings.word[row]]
        if not is_special(word):
            written = "".join(tokens.names[label - 1] for label in spellings.labels_of(row))
            verdicts.append(fold(written.replace(tokens.boundary, "")) == fold(word))
    return are_characters(tokens) and sum(verdicts) >= _LEAST_AGREEMENT * len(verdicts)


def _spell_some(spell: Spell, words: Sequence[str], chosen: Sequence[bool] | Ints) -> Spellings:
    places = np.flatnonzero(chosen)
    return spell([words[i] for i in places.tolist()]).renumbered(places) if len(places) else NO_SPELLINGS


def _spell_in_segments(spell: Spell, words: Sequence[str]) -> Spellings:
    segments = [SEGMENT.findall(word) for word in words]
    sizes = np.fromiter(map(len, segments), np.int64)
    word_of_segment = row_of_items(offsets_of(sizes))
    parts = spell(list(chain.from_iterable(segments)))
    # A word is spelled if all its segments are, and each has one spelling at most.
    parts = parts.take(np.argsort(parts.word))
    found = np.bincount(word_of_segment[parts.word], minlength=len(words))
    numbers, costs = np.arange(len(words), dtype=np.int32), np.zeros(len(words), np.float32)
    whole = Spellings(numbers, parts.offsets[offsets_of(found)], parts.labels, costs)
    return whole.keeping((found == sizes) & (found > 0))
