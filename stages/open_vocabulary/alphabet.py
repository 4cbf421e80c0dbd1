"""What each token writes, and where in a word it may stand."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from graphpipe.errors import ConfigError
from graphpipe.types.arrays import Flags
from graphpipe.types.lexicon import Lexicon, Spellings
from graphpipe.types.tokens import CONTINUATION, WORD_START, Tokens, is_special


@dataclass(frozen=True)
class Alphabet:
    """By token label. A token that is no part of any text, such as the blank or the separator, has None."""

    texts: list[str | None]
    may_open: Flags
    may_continue: Flags
    closes: Flags

    @staticmethod
    def of(tokens: Tokens) -> "Alphabet":
        names = ("", *tokens.names)
        is_piece = np.array([name.split() == [name] and not is_special(name) for name in names])
        is_piece[[tokens.blank_label, tokens.separator_label or 0]] = False
        may_open, may_continue, closes = is_piece, is_piece, np.zeros_like(is_piece)
        texts = list(names)
        if tokens.boundary == WORD_START:
            texts = [name.removeprefix(WORD_START) for name in names]
            is_piece &= [WORD_START not in text for text in texts]
            may_open = is_piece & [name.startswith(WORD_START) for name in names]
            may_continue = is_piece & ~may_open
        elif tokens.boundary == CONTINUATION:
            texts = [name.removesuffix(CONTINUATION) for name in names]
            closes = is_piece & [not name.endswith(CONTINUATION) for name in names]
        pieces = [text if used else None for text, used in zip(texts, is_piece, strict=True)]
        return Alphabet(pieces, may_open, may_continue, closes)


def written_spellings(lexicon: Lexicon, alphabet: Alphabet) -> tuple[Spellings, Callable[[str], str]]:
    """The spellings whose tokens write their word, and what puts such text into the case of the words."""
    spellings = lexicon.spellings
    pieces = [alphabet.texts[label] or "" for label in spellings.labels.tolist()]
    texts = ["".join(pieces[begin:end]) for begin, end in pairwise(spellings.offsets.tolist())]
    words = [lexicon.words.names[word] for word in spellings.word.tolist()]
    writes = np.array([text.casefold() == word.casefold() for text, word in zip(texts, words, strict=True)])
    if 2 * writes.sum() <= len(writes):
        example = int(np.argmin(writes))
        raise ConfigError(
            "open_vocabulary needs a model whose tokens are characters or pieces of words, "
            f"but the tokens of {words[example]} write {texts[example]!r}.",
            "With phones or bytes, add the missing words to the lexicon and name them in hotwords.file.",
        )
    cases: list[Callable[[str], str]] = [str, str.lower, str.upper]
    case = max(cases, key=lambda case: sum(map(str.__eq__, map(case, texts), words)))
    return spellings.take(np.flatnonzero(writes)), case
