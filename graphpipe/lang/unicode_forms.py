"""Writes a word in the characters that a model has, where Unicode has several ways to write it."""

from collections.abc import Iterable, Iterator
from itertools import combinations
from unicodedata import lookup, name, normalize

# The compound vowels of Hangul, which some models write as on a keyboard.
_VOWEL_PAIRS = {
    "ㅘ": "ㅗㅏ",
    "ㅙ": "ㅗㅐ",
    "ㅚ": "ㅗㅣ",
    "ㅝ": "ㅜㅓ",
    "ㅞ": "ㅜㅔ",
    "ㅟ": "ㅜㅣ",
    "ㅢ": "ㅡㅣ",
}


class CharacterSet:
    """A model's characters. With none, words are only composed, as a model that spells bytes wants them."""

    def __init__(self, tokens: Iterable[str]) -> None:
        self._known = frozenset("".join(tokens))
        # Unicode never composes some characters, such as the Devanagari letters with a nukta.
        self._excluded = {normalize("NFC", c): c for c in sorted(self._known) if normalize("NFC", c) != c}
        self._forms: dict[str, str] = {}

    def rewrite(self, word: str) -> str:
        composed = normalize("NFC", word)
        if len(word) <= len(composed) and self._known.issuperset(word):
            return word
        for parts, character in self._excluded.items():
            if not self._known.issuperset(parts):
                composed = composed.replace(parts, character)
        return "".join(map(self._form_of, composed))

    def _form_of(self, character: str) -> str:
        if character not in self._forms:
            self._forms[character] = next(filter(self._known.issuperset, self._ways(character)), character)
        return self._forms[character]

    def _ways(self, character: str) -> Iterator[str]:
        """The most composed first: Vietnamese models have ê, and its tone as a token of its own."""
        yield character
        parts = normalize("NFD", character)
        base, marks = parts[0], parts[1:]
        for count in reversed(range(len(marks))):
            for joined in combinations(marks, count):
                rest = "".join(mark for mark in marks if mark not in joined)
                way = normalize("NFC", base + "".join(joined)) + rest
                if normalize("NFD", way) == parts:
                    yield way
        if name(character, "").startswith("HANGUL"):
            yield "".join(map(self._hangul_letters, parts))
        yield normalize("NFKC", character)
        yield normalize("NFKD", character)

    def _hangul_letters(self, jamo: str) -> str:
        """A jamo as compatibility jamo, which have one form for all places in a syllable."""
        sound = name(jamo).split()[-1]
        try:
            letter = lookup(f"HANGUL LETTER {sound}")
            if letter in self._known:
                return letter
            sounds = [sound.removeprefix("SSANG")] * 2 if sound.startswith("SSANG") else sound.split("-")
            return _VOWEL_PAIRS.get(letter) or "".join(lookup(f"HANGUL LETTER {part}") for part in sounds)
        except KeyError:  # Most archaic jamo have no such form.
            return jamo
