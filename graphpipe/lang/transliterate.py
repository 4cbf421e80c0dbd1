"""How a word that is written with accents or punctuation is said in the letters that a model has."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice, product

from graphpipe.letter_case import fold_for
from graphpipe.types.lexicon import Spellings

# Past this many, a word's hyphens and full stops are all heard alike.
_MAX_FREE_BREAKS = 3
# For one reading, whose parts may each have several pronunciations.
_MAX_SPELLINGS = 16
_BREAK = "\0"
_APOSTROPHES = "'’‘ʼʻ´`′"
_SILENT_AT_EDGES = ',;?!"“”„«»'
# Without its mark, 3.5 or 1-2 would be another number.
_MARK_IN_NUMBER = re.compile(f"[0-9]?{_BREAK}[0-9]")


class Transliterator(dict[int, str]):
    """For each character what stands in for it, found when it is first met.

    Only Latin letters are replaced: another script's usual romanization is not how its words are said.
    """

    def __init__(self, texts: Iterable[str]) -> None:
        """The characters of `texts` are the model's, and stay as they are in either case."""
        text = "".join(texts)
        self._fold = fold_for([text])
        self._letters = set(map(self._fold, set(text)))

    def readings(self, word: str) -> list[list[str]]:
        """The ways to say it, each as words. The first has a break at every hyphen and full stop."""
        plain = unicodedata.normalize("NFC", word).strip(_SILENT_AT_EDGES).translate(self)
        plain = plain.replace(f"{_BREAK}'", "'")  # Jr.'s
        parts = list(filter(None, plain.split(_BREAK)))
        if plain == word or not parts or _MARK_IN_NUMBER.search(plain):
            return []
        if len(parts) == 1:
            return [parts]
        if len(parts) - 1 > _MAX_FREE_BREAKS:
            return [parts, ["".join(parts)]]
        return [
            "".join(chain(*zip(("", *joints), parts, strict=True))).split(_BREAK)
            for joints in product((_BREAK, ""), repeat=len(parts) - 1)
        ]

    def __missing__(self, code: int) -> str:
        self[code] = self._stand_in(chr(code))
        return self[code]

    def _stand_in(self, character: str) -> str:
        category = unicodedata.category(character)
        if self._fold(character) in self._letters:
            return character
        if character in _APOSTROPHES:
            return next((mark for mark in _APOSTROPHES if mark in self._letters), "")
        if character == "." or category in ("Pd", "Zs"):
            return _BREAK
        if category == "Cf":
            return ""
        # An accent that is left over has no letter of its own with the one before it.
        if "LATIN" in unicodedata.name(character, "") or "\u0300" <= character <= "\u036f":
            from anyascii import anyascii

            return anyascii(character)
        return character


def spelled_in_a_row(
    phrases: Sequence[Sequence[str]], spell: Callable[[Sequence[str]], Spellings]
) -> Spellings:
    """Each phrase as one word, if all of its words can be spelled."""
    words = list(dict.fromkeys(chain(*phrases)))
    parts = spell(words)
    labels, offsets = parts.labels.tolist(), parts.offsets.tolist()
    ways: dict[str, list[tuple[list[int], float]]] = {}
    for row, (word, cost) in enumerate(zip(parts.word.tolist(), parts.cost.tolist(), strict=True)):
        ways.setdefault(words[word], []).append((labels[offsets[row] : offsets[row + 1]], cost))
    numbers, spellings, costs = [], [], []
    for number, phrase in enumerate(phrases):
        for choice in islice(product(*(ways.get(word, ()) for word in phrase)), _MAX_SPELLINGS):
            spelled, own_costs = zip(*choice, strict=True)
            numbers.append(number)
            spellings.append(list(chain(*spelled)))
            costs.append(sum(own_costs))
    return Spellings.of(numbers, spellings, costs)
