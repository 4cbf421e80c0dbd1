"""Spells any word in the model's tokens: by the lexicon, then automatically, then in plainer letters."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from graphpipe.letter_case import ModelCase, Recase, by_folded, case_of_most, fold, fold_turkic
from graphpipe.notes import examples, note
from graphpipe.types.arrays import Flags, Ints, gather_rows, offsets_of, row_of_items
from graphpipe.types.artifact import artifact
from graphpipe.types.lexicon import NO_SPELLINGS, Lexicon, Spellings
from graphpipe.types.symbols import Symbols
from graphpipe.types.tokens import Tokens, is_special

from .alphabet import byte_table, cased_names, plain_names
from .automatic import AutomaticSpeller, Spell
from .positions import as_one_word
from .transliterate import Transliterator, spelled_in_a_row


class Traced(NamedTuple):
    """Spellings, and for each word how it came by them."""

    spellings: Spellings
    is_given: Flags
    is_recased: Flags
    plain_forms: dict[int, str]  # by word: how it is said, if it had to be transliterated


@artifact
@dataclass(frozen=True)
class Speller:
    tokens: Tokens
    given: Lexicon | None
    automatic: AutomaticSpeller | None
    keeps_ids: bool = False  # `given` has the ids of a word table, which the graph is to keep
    closes_words: bool = False  # the lexicon itself ends its spellings in the separator
    silence: tuple[int, float] | None = None  # the label and probability of optional silence
    transliterates: bool = True
    dotless_i: bool | None = None  # whether I is the capital of ı. None goes by the tokens

    def spell(self, words: Sequence[str]) -> Spellings:
        """Number words by their place in the list, and leave out those that cannot be spelled.

        Where the model has a separator, it ends each spelling; a Chinese word also has one without it.
        """
        return self.trace(words).spellings

    def trace(self, words: Sequence[str]) -> Traced:
        spellings, is_given, is_recased, plain_forms = self._trace_as_written(words)
        for transliterator in self._transliterators:
            waiting = np.flatnonzero(~spellings.covers(len(words))).tolist()
            readings = [(word, each) for word in waiting for each in transliterator.readings(words[word])]
            if readings:
                owners, phrases = zip(*readings, strict=True)
                found = spelled_in_a_row(phrases, lambda parts: self._trace_as_written(parts).spellings)
                found = as_one_word(found, self.tokens)
                plain_forms |= {owners[row]: " ".join(phrases[row]) for row in found.word[::-1].tolist()}
                spellings = spellings.followed_by(found.renumbered(np.array(owners)).distinct())
        return Traced(spellings, is_given, is_recased, plain_forms)

    @property
    def could_guess(self) -> bool:
        """Whether lang.g2p would spell more words. It cannot where the words are the tokens."""
        if not self.given or self.given.of_tokens or self.given.words.names == self.tokens.names:
            return False
        return not self.automatic or self.automatic.unspaced_only

    def hint_for(self, dropped: Iterable[str]) -> str:
        """The end of a message on these words."""
        would_help = self.could_guess and not all(map(is_special, dropped))
        return "; lang.g2p=true guesses pronunciations" if would_help else ""

    def plain_forms(self, words: Sequence[str], also_recased: bool = False) -> dict[str, str]:
        """How each word is said that the model's letters cannot write as it stands.

        Capitals alone may do away with a letter, as with ı and ß. Those words count with `also_recased`.
        """
        unusual = (word for word in words if not (word.isascii() and word.isalnum()))
        if also_recased and self._letters_decide:
            by_word = ((word, self._transliterators[0].readings(word)) for word in unusual)
            return {word: " ".join(each[0]) for word, each in by_word if each}
        if not (candidates := list(filter(self._may_change, unusual))):
            return {}
        traced = self.trace(candidates)
        forms = {candidates[word]: form for word, form in sorted(traced.plain_forms.items())}
        for word in np.flatnonzero(traced.is_recased & ~traced.is_given & also_recased).tolist():
            if readings := self._transliterators[0].readings(candidates[word]):
                forms[candidates[word]] = " ".join(readings[0])
        return forms

    def case_of(self, words: Symbols) -> Recase:
        """The case that most of the words are in, in the model's language."""
        return case_of_most(words, self._case.is_turkic)

    @cached_property
    def _letters_decide(self) -> bool:
        """No lexicon and no bytes can spell a letter that the tokens lack, so there is no need to try."""
        has_bytes = byte_table(self.tokens) or "<0xC3>" in self.tokens.labels
        return self.transliterates and not self.given and not has_bytes

    def _may_change(self, word: str) -> bool:
        return any(each.readings(word) for each in self._transliterators)

    @cached_property
    def _transliterators(self) -> list[Transliterator]:
        """The first keeps the model's letters. A lexicon may have a letter and yet lack the word."""
        if not self.transliterates:
            return []
        if self.given and (not self.automatic or self.automatic.unspaced_only):
            letters = ["'", *filter(str.isalpha, set("".join(self.given.words.names)))]
        else:
            letters = plain_names(self.tokens)
        return [Transliterator(letters), Transliterator("'")]

    def _trace_as_written(self, words: Sequence[str]) -> Traced:
        spellings, waiting = NO_SPELLINGS, np.arange(len(words))
        is_given, is_recased = np.zeros(len(words), bool), np.zeros(len(words), bool)
        tried: dict[Spell, list[str]] = {}  # the forms that failed last

        def attempt(spell: Spell, form: Recase) -> Ints:
            nonlocal spellings, waiting
            written = words if len(waiting) == len(words) else [words[word] for word in waiting.tolist()]
            forms = written if form is str else list(map(form, written))
            if not written or tried.get(spell) == forms:
                return waiting[:0]
            found = spell(forms)
            is_found = found.covers(len(waiting))
            if form is not str:
                is_recased[waiting] = is_found & np.fromiter(map(str.__ne__, forms, written), bool)
            spellings = spellings.followed_by(found.renumbered(waiting))
            spelled, waiting = waiting[is_found], waiting[~is_found]
            tried[spell] = [forms[place] for place in np.flatnonzero(~is_found).tolist()]
            return spelled

        if self.given:
            is_given[attempt(self._look_up, str)] = True
            is_given[attempt(self._look_up, self._as_in_lexicon)] = True
        if self.automatic:
            for form in self._case.forms(words):
                attempt(self.automatic.spell, form)
        return Traced(spellings, is_given, is_recased, {})

    def _look_up(self, words: Sequence[str]) -> Spellings:
        assert self.given
        first_rows, rows_by_word = self._index
        offsets, places = gather_rows(first_rows, self.given.words.lookup(words).clip(0))
        return self.given.spellings.take(rows_by_word[places])._replace(word=row_of_items(offsets))

    @cached_property
    def _index(self) -> tuple[Ints, Ints]:
        """The lexicon's rows by word, and where each word's begin. Kept, so that short lists are quick."""
        assert self.given
        words = self.given.spellings.word
        counts = np.bincount(words, minlength=len(self.given.words))
        return offsets_of(counts), np.argsort(words, kind="stable")

    @cached_property
    def _case(self) -> ModelCase:
        return ModelCase(cased_names(self.tokens), self.dotless_i)

    @property
    def is_turkic(self) -> bool:
        return self._case.is_turkic

    @cached_property
    def fold(self) -> Recase:
        """Takes letter case away, as the model's language has it."""
        return fold_turkic if self.is_turkic else fold

    def _as_in_lexicon(self, word: str) -> str:
        """Of the lexicon's words that differ only in case, the one in lower case is taken."""
        assert self.given
        folded = self.fold(word)
        return folded if folded in self.given.words else self._cased_words.get(folded, word)

    @cached_property
    def _cased_words(self) -> dict[str, str]:
        """The words that have capitals, by their folded form. The lexicon's order has no say."""
        assert self.given
        return by_folded(sorted(n for n in self.given.words.names if n != self.fold(n)), self.fold)


def note_transliterated(topic: str, speller: Speller, words: Sequence[str]) -> None:
    if forms := speller.plain_forms(words):
        shown = examples([f"{word} as {form}" for word, form in islice(forms.items(), 3)])
        note(
            topic,
            f"{len(forms):,} spelled without their accents or marks: {shown}",
            transliterated=len(forms),
        )
