"""What each token writes, and where in a word it may stand."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from graphpipe.errors import ConfigError
from graphpipe.lang.alphabet import UNSPACED, byte_table
from graphpipe.types.arrays import Flags
from graphpipe.types.fst import EPSILON
from graphpipe.types.lexicon import Lexicon, Spellings
from graphpipe.types.tokens import (
    BYTE_LEVEL_WORD_START,
    CONTINUATION,
    WORD_START,
    WORDPIECE_CONTINUATION,
    Tokens,
    is_special,
)


@dataclass(frozen=True)
class Alphabet:
    """By token label. A token that is no part of any text, such as the blank or the separator, has None."""

    texts: list[str | None]
    may_open: Flags
    may_continue: Flags
    closes: Flags

    @staticmethod
    def of(tokens: Tokens) -> "Alphabet":
        names, mark = ("", *tokens.names), tokens.boundary
        is_marked = np.array(
            [name.endswith(mark) if mark == CONTINUATION else name.startswith(mark) for name in names]
        )
        table = byte_table(tokens)
        texts = [_text_of(name, mark, table) for name in names]
        texts[EPSILON] = texts[tokens.blank_label] = texts[tokens.separator_label or EPSILON] = None
        is_piece = np.array([text is not None for text in texts])
        may_open, may_continue, closes = is_piece, is_piece, np.zeros_like(is_piece)
        if mark == WORD_START:
            may_open = is_piece & (is_marked | [bool(UNSPACED.match(name)) for name in names])
        if mark in (WORD_START, BYTE_LEVEL_WORD_START):
            may_continue = is_piece & ~is_marked
        elif mark == WORDPIECE_CONTINUATION:
            may_open, may_continue = is_piece & ~is_marked, is_piece & is_marked
        elif mark == CONTINUATION:
            closes = is_piece & ~is_marked
        return Alphabet(texts, may_open, may_continue, closes)


def _text_of(name: str, mark: str, table: str) -> str | None:
    """Only a mark that opens words may write nothing."""
    if name == mark and mark in (WORD_START, BYTE_LEVEL_WORD_START):
        return ""
    text = name.removesuffix(mark) if mark == CONTINUATION else name.removeprefix(mark)
    if table:
        try:
            text = bytes(map(table.index, text)).decode()
        except ValueError:  # a part of a character
            return None
    return text if text.split() == [text] and WORD_START not in text and not is_special(name) else None


def written_spellings(lexicon: Lexicon, alphabet: Alphabet) -> tuple[Spellings, Callable[[str], str]]:
    """The spellings whose tokens write their word, and what puts such text into the case of the words."""
    spellings = lexicon.spellings
    if not len(spellings.word):
        raise ConfigError(
            "open_vocabulary learns to spell from the words of the LM, and this LM has only tags.",
            "Use an LM with ordinary words.",
        )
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
