"""A hotword that is said one way and written another is one new word, whose name holds both forms."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from graphpipe.formats.phrases import PhraseList, number_phrases
from graphpipe.lang.speller import Speller
from graphpipe.lang.transliterate import spelled_in_a_row
from graphpipe.types.arrays import Ints
from graphpipe.types.fst import Fst
from graphpipe.types.lexicon import NO_SPELLINGS, Lexicon, Spellings
from graphpipe.types.written import SPACE, written_labels

_WRITTEN_AS = "<=>"


def with_aliases(phrases: PhraseList) -> PhraseList:
    """A negative boost is for the words that are said, whatever is written for them."""
    if not phrases.written:
        return phrases
    texts = [phrases.text_of(row) for row in range(len(phrases))]
    for row, (spoken, written) in enumerate(zip(texts, phrases.written, strict=True)):
        if written not in ("", spoken) and not phrases.weights[row] < 0:
            texts[row] = spoken.replace(" ", SPACE) + _WRITTEN_AS + written_labels(written, 1)[0]
    words, offsets, word_ids = number_phrases("".join(f"{text}\n" for text in texts))
    return replace(phrases, words=words, offsets=offsets, word_ids=word_ids)


def is_alias(name: str) -> bool:
    return _WRITTEN_AS in name


def as_said(name: str) -> str:
    return name.partition(_WRITTEN_AS)[0].replace(SPACE, " ") if _WRITTEN_AS in name else name


def spell_with_aliases(names: Sequence[str], speller: Speller) -> Spellings:
    are_aliases = np.fromiter(map(is_alias, names), bool, len(names))
    if not are_aliases.any():
        return speller.spell(names)
    words, aliases = np.flatnonzero(~are_aliases), np.flatnonzero(are_aliases)
    said = spelled_in_a_row([as_said(names[alias]).split(" ") for alias in aliases.tolist()], speller.spell)
    spelled = speller.spell([names[word] for word in words.tolist()])
    return spelled.renumbered(words).followed_by(said.renumbered(aliases))


def with_written_words(lexicon: Lexicon) -> Lexicon:
    return lexicon.extended(list(_written_words(lexicon).values()), NO_SPELLINGS)


def writing_aliases(fst: Fst, lexicon: Lexicon) -> Fst:
    """Each alias outputs its written form. `lexicon` comes from `with_written_words`."""
    if not (written := _written_words(lexicon)):
        return fst
    outputs: Ints = np.arange(len(lexicon.words))
    outputs[list(written)] = lexicon.words.lookup(written.values())
    arcs = fst.arcs.copy()
    arcs["olabel"] = outputs[arcs["olabel"]]
    return fst._replace(arcs=arcs)


def _written_words(lexicon: Lexicon) -> dict[int, str]:
    names = enumerate(lexicon.words.names)
    return {label: name.partition(_WRITTEN_AS)[2] for label, name in names if is_alias(name)}
