"""What a model writes besides words: punctuation marks, capitals and tags."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from unicodedata import category

from graphpipe.letter_case import lower, upper
from graphpipe.types.lexicon import NO_SPELLINGS, Lexicon, Spellings
from graphpipe.types.tokens import BYTE_LEVEL_WORD_START, WORD_START, Tokens

from .alphabet import are_phones, byte_table, cased_names

_TAG = re.compile(r"<\|[^|]+\|>")
# Unicode counts these as punctuation, but they are read aloud.
_SPOKEN = "#%&*/@\\_§‰"
# These may belong to a word: `we'll` is not `well`.
_JOINERS = "'’-‐·"


def is_punctuation(char: str) -> bool:
    return category(char)[0] == "P" and char not in _SPOKEN


def is_mark(text: str) -> bool:
    """Whether the text is punctuation alone, of a kind that ends a word."""
    return all(map(is_punctuation, text)) and bool(text.strip(_JOINERS))


def without_punctuation(word: str) -> list[str]:
    """The words that are left. Apostrophes and hyphens stay where they join letters."""
    spaced = "".join(" " if is_mark(char) else char for char in word)
    return list(filter(None, (part.strip(_JOINERS) for part in spaced.split(" "))))


def _punctuation_tokens(tokens: Tokens) -> dict[int, str]:
    """The text of each, by label, without the sign that opens a word."""
    signs, is_byte_level = WORD_START + BYTE_LEVEL_WORD_START, bool(byte_table(tokens))
    texts = {label: name.lstrip(signs) for label, name in enumerate(tokens.names, 1)}
    return {
        label: text
        for label, text in texts.items()
        if text and all(map(is_punctuation, text)) and (text.isascii() or not is_byte_level)
        if label not in (tokens.blank_label, tokens.separator_label)
    }


class Passed(NamedTuple):
    """The labels that are read like blanks."""

    marks: list[int]  # those that the graph has no word for
    tags: list[int]

    @staticmethod
    def of(tokens: Tokens, lexicon: Lexicon) -> "Passed":
        tags = [
            at for at, name in enumerate(tokens.names, 1) if _TAG.fullmatch(name) and at != tokens.blank_label
        ]
        return Passed(
            _lacking_marks(tokens, lexicon) if writes_marks(tokens) else [], tags * ("tags" in tokens.writes)
        )

    @property
    def labels(self) -> list[int]:
        return self.marks + self.tags


def _lacking_marks(tokens: Tokens, lexicon: Lexicon) -> list[int]:
    texts = _punctuation_tokens(tokens)
    words, letters = lexicon.words, "".join(lexicon.words.names)
    return [
        label
        for label, text in texts.items()
        if not (text in words and not lexicon.of_tokens) and tokens.names[label - 1] not in words
        if is_mark(text) or text not in letters
    ]


def bare_marks(tokens: Tokens, words: Sequence[str]) -> Spellings:
    """The words that are marks, as a model writes them right after a word: with no sign of a new one."""
    if tokens.boundary != WORD_START or "marks" not in tokens.writes:
        return NO_SPELLINGS
    labels = tokens.labels
    found = {
        place: [labels[word]] if word in labels else [labels[char] for char in word]
        for place, word in enumerate(words)
        if not word[:1].isalnum() and word and all(map(is_punctuation, word))
        if word in labels or all(char in labels for char in word)
    }
    return Spellings.of(found, list(found.values()))


def writes_marks(tokens: Tokens) -> bool:
    """Some phone sets use marks as phones."""
    has_marks = "marks" in tokens.writes and any(map(is_mark, _punctuation_tokens(tokens).values()))
    return has_marks and not are_phones(tokens)


def writes_capitals(tokens: Tokens) -> bool:
    """Whether the tokens have a letter in both cases. Byte-level pieces have every single one anyway."""
    shortest = 2 if byte_table(tokens) else 1
    letters = {letter for name in cased_names(tokens) if len(name) >= shortest for letter in name}
    return "capitals" in tokens.writes and any(
        letter.islower() and letter.upper() in letters for letter in letters
    )


def other_cases(words: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Each word's place, with each other form in which a model may write it and that is no word itself."""
    taken = set(words)
    for place, word in enumerate(words):
        small = lower(word)
        forms = dict.fromkeys((small, upper(small[:1]) + small[1:], small.title(), upper(word)))
        yield from ((place, form) for form in forms if form not in taken)
