"""How the pieces of an unknown word are named in `words.txt`, and which of them make one word."""

from collections.abc import Iterable
from typing import NamedTuple

OPENS = "<w>"
CONTINUES = "<+>"


class WholeWord(NamedTuple):
    text: str
    first: int  # the places of its first and last label
    last: int


def whole_words(labels: Iterable[str]) -> list[WholeWord]:
    words: list[WholeWord] = []
    for place, label in enumerate(labels):
        if label.startswith(CONTINUES) and words:
            words[-1] = WholeWord(words[-1].text + label.removeprefix(CONTINUES), words[-1].first, place)
        else:
            words.append(WholeWord(label.removeprefix(OPENS), place, place))
    return [word for word in words if word.text]
