"""Finds the words of a phrase list in the lexicon, and spells those that are new."""

from itertools import compress

import numpy as np

from graphpipe.formats.phrases import PhraseList
from graphpipe.lang.speller import Speller
from graphpipe.letter_case import by_folded, fold
from graphpipe.types.arrays import Floats, gather_rows, offsets_of, row_of_items
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.symbols import MISSING

from .segment import segmentations
from .trie import Hotwords


def spell_phrases(
    phrases: PhraseList, boosts: Floats, lexicon: Lexicon, speller: Speller
) -> tuple[Lexicon, Hotwords, dict[int, str]]:
    """The lexicon with the new words, the phrases in its ids, and a word at fault for each dropped phrase."""
    names = phrases.words.names
    is_spelled = lexicon.spellings.covers(len(lexicon.words))
    vocabulary = dict(compress(lexicon.words.ids.items(), is_spelled.tolist()))
    ids = np.array(_find_in_any_case(names, vocabulary), np.int32)
    unknown = np.flatnonzero(ids == MISSING)
    unknown_names = [names[word] for word in unknown.tolist()]
    spellings = speller.spell(unknown_names)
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
    lexicon = lexicon.extended(new_names, spellings._replace(word=places[spellings.word]))
    ids[unknown[is_needed]] = lexicon.words.lookup(new_names)

    hotwords = Hotwords(
        offsets_of(np.concatenate([np.diff(offsets), np.fromiter(map(len, in_parts.values()), np.int64)])),
        np.concatenate([ids[words], np.array([w for part in in_parts.values() for w in part], np.int32)]),
        np.concatenate([boosts[kept], boosts[list(in_parts)]]),
        len(lexicon.words),
    )
    at_fault = zip(failed.tolist(), phrases.word_ids[faults[first_faults]].tolist(), strict=True)
    return lexicon, hotwords, {phrase: names[word] for phrase, word in at_fault if phrase not in in_parts}


def _find_in_any_case(names: tuple[str, ...], vocabulary: dict[str, int]) -> list[int]:
    """The word as it is typed, or else the first that differs from it only in case."""
    first = by_folded(reversed(vocabulary))
    return [vocabulary.get(name) or vocabulary.get(first.get(fold(name), name), MISSING) for name in names]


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
