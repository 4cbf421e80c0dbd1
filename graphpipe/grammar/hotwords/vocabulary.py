"""Finds the words of a phrase list in the lexicon, and spells those that are new."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress, count
from typing import NamedTuple

import numpy as np

from graphpipe.formats.phrases import PhraseList
from graphpipe.lang.speller import Speller
from graphpipe.letter_case import Recase, by_folded
from graphpipe.types.arrays import Flags, Ints, gather_rows, offsets_of, row_of_items
from graphpipe.types.lexicon import Lexicon, Spellings
from graphpipe.types.symbols import MISSING, Symbols

from .aliases import as_said, spell_with_aliases, with_aliases, with_written_words
from .segment import segmentations


@dataclass(frozen=True)
class KnownWords:
    """The words that have a spelling. Its look-ups are kept, so that a list takes time for itself alone."""

    words: Symbols
    is_known: Flags
    fold: Recase

    @cached_property
    def ids(self) -> dict[str, int]:
        return dict(compress(zip(self.words.names, count(), strict=False), self.is_known.tolist()))

    @cached_property
    def _by_folded(self) -> dict[str, str]:
        return by_folded(reversed(self.ids), self.fold)

    def find(self, name: str) -> int:
        """The word as it is typed, or else the first that differs from it only in case."""
        return self.ids.get(name) or self.ids.get(self._by_folded.get(self.fold(name), name), MISSING)


class Matched(NamedTuple):
    """Phrase i is `words[offsets[i]:offsets[i + 1]]`. The new words are numbered after the known ones."""

    offsets: Ints
    words: Ints
    entries: Ints  # for each phrase, its place in the list
    new_names: list[str]
    new_spellings: Spellings  # numbered by the place in `new_names`
    dropped: dict[int, str]  # for each entry that is lost, a word at fault
    num_words: int

    def renumbered(self, num_known: int, new_ids: Ints, num_words: int) -> "Matched":
        words, is_new = self.words.copy(), self.words >= num_known
        words[is_new] = new_ids[words[is_new] - num_known]
        return self._replace(words=words, num_words=num_words)


def spell_phrases(phrases: PhraseList, lexicon: Lexicon, speller: Speller) -> tuple[Lexicon, Matched]:
    """The lexicon with the new words, and the phrases in its ids."""
    known = KnownWords(lexicon.words, lexicon.spellings.covers(len(lexicon.words)), speller.fold)
    return with_new_words(lexicon, match_phrases(phrases, known, speller))


def with_new_words(lexicon: Lexicon, matched: Matched) -> tuple[Lexicon, Matched]:
    num_known = len(lexicon.words)
    extended = with_written_words(lexicon.extended(matched.new_names, matched.new_spellings))
    return extended, matched.renumbered(
        num_known, extended.words.lookup(matched.new_names), len(extended.words)
    )


def match_phrases(phrases: PhraseList, known: KnownWords, speller: Speller) -> Matched:
    phrases = with_aliases(phrases)
    names, vocabulary = phrases.words.names, known.ids
    ids = np.fromiter(map(known.find, names), np.int32, len(names))
    unknown = np.flatnonzero(ids == MISSING)
    unknown_names = [names[word] for word in unknown.tolist()]
    spellings = spell_with_aliases(unknown_names, speller)
    in_parts = _in_known_words(phrases, ids.tolist(), segmentations(unknown_names, vocabulary))

    is_usable = ids != MISSING
    is_usable[unknown[spellings.word]] = True
    faults = np.flatnonzero(~is_usable[phrases.word_ids])
    failed, first_faults = np.unique(row_of_items(phrases.offsets)[faults], return_index=True)
    kept = np.delete(np.arange(len(phrases)), failed)
    offsets, items = gather_rows(phrases.offsets, kept)
    words = phrases.word_ids[items]

    # A word that stands only in dropped phrases stays out of the vocabulary.
    is_needed = np.bincount(words, minlength=len(names))[unknown] > 0
    new_names = list(compress(unknown_names, is_needed.tolist()))
    spellings = spellings.take(np.flatnonzero(is_needed[spellings.word]))
    places = np.cumsum(is_needed, dtype=np.int32) - 1
    ids[unknown[is_needed]] = len(known.words) + np.arange(len(new_names))
    at_fault = zip(failed.tolist(), phrases.word_ids[faults[first_faults]].tolist(), strict=True)
    return Matched(
        offsets_of(np.concatenate([np.diff(offsets), np.fromiter(map(len, in_parts.values()), np.int64)])),
        np.concatenate([ids[words], np.array([w for part in in_parts.values() for w in part], np.int32)]),
        np.concatenate([kept, np.fromiter(in_parts, np.int64)]),
        new_names,
        spellings._replace(word=places[spellings.word]),
        {phrase: as_said(names[word]) for phrase, word in at_fault if phrase not in in_parts},
        len(known.words) + len(new_names),
    )


def _in_known_words(phrases: PhraseList, ids: list[int], parts: dict[str, list[int]]) -> dict[int, list[int]]:
    """The phrases that have a word in `parts`, and that can be written without any new word."""
    if not parts:
        return {}
    names, offsets, word_ids = phrases.words.names, phrases.offsets.tolist(), phrases.word_ids.tolist()
    found = {}
    for phrase in range(len(phrases)):
        words = word_ids[offsets[phrase] : offsets[phrase + 1]]
        written = [part for word in words for part in parts.get(names[word], [ids[word]])]
        if len(written) > len(words) and MISSING not in written:
            found[phrase] = written
    return found
