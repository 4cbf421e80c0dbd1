"""The last refiner of G: separators as models really write them, and optional silence."""

import numpy as np

from graphpipe.engine.stage import Stage, setting
from graphpipe.notes import note
from graphpipe.types.fst import Fst
from graphpipe.types.lexicon import Lexicon, Spellings
from graphpipe.types.symbols import Symbols
from graphpipe.types.tokens import shown

from .pauses import LOOP, PAUSE, with_separators, with_silence
from .rows import distinct, ends_with, trimmed
from .speller import Speller

# The words that G reads and never outputs.
SEPARATOR_WORD = "<separator>"
SILENCE_WORD = "<silence>"


class AllowBetweenWords(Stage):
    name = "between_words"
    gives = ("G", "lexicon")
    rank = 500
    stored = False

    strict_separators: bool = setting(
        "lang.strict_separators", False, "Demand exactly one separator after each word, and none before."
    )

    def run(self, G: Fst, lexicon: Lexicon, speller: Speller) -> tuple[Fst, Lexicon]:
        tokens = speller.tokens
        if tokens.separator_label and not self.strict_separators:
            G, lexicon = loosen_separators(G, lexicon, tokens.separator_label)
            note("between", f"{shown(tokens.boundary)} may repeat, lead, trail, or be absent at the end")
        if speller.silence:
            label, probability = speller.silence
            lexicon = _with_word(lexicon, SILENCE_WORD, label)
            G = with_silence(G, len(lexicon.words), len(lexicon.words) - 1, probability)
            note("between", f"optional silence {tokens.names[label - 1]}, with probability {probability:.3g}")
        return G, lexicon


def loosen_separators(grammar: Fst, lexicon: Lexicon, separator: int) -> tuple[Fst, Lexicon]:
    """Move the separator from the ends of spellings into G. Words that never have one stay as they are."""
    spellings, num_words = lexicon.spellings, len(lexicon.words)
    is_closed = ends_with(spellings, separator)
    is_trimmed = is_closed & (np.diff(spellings.offsets) > 1)
    some_closed, some_trimmed, some_whole = (
        np.bincount(spellings.word[rows], minlength=num_words) > 0
        for rows in (is_closed, is_trimmed, ~is_trimmed)
    )
    after_word = (LOOP * some_closed + PAUSE * (some_trimmed & ~some_whole)).astype(np.uint8)
    grammar = with_separators(grammar, after_word, num_words, is_separator=some_closed & ~some_trimmed)
    bare = distinct(trimmed(spellings, np.array(0), is_trimmed))
    return grammar, _with_word(Lexicon(lexicon.words, bare), SEPARATOR_WORD, separator)


def _with_word(lexicon: Lexicon, name: str, label: int) -> Lexicon:
    """Add a last word that is spelled with one token. Its name gives way to a word of the user's."""
    while name in lexicon.words.names:
        name = f"<{name}>"
    added = Spellings.of([len(lexicon.words)], [[label]])
    return Lexicon(Symbols((*lexicon.words.names, name)), lexicon.spellings.followed_by(added))
