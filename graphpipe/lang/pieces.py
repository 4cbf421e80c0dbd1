"""Which labels of `words.txt` make one word: the pieces of an unknown word or of a written form."""

from collections.abc import Iterable
from typing import NamedTuple

from graphpipe.types.written import CONTINUES, OPENS, SPACE

__all__ = ["CONTINUES", "OPENS", "WholeWord", "whole_words"]


class WholeWord(NamedTuple):
    text: str
    first: int  # the places of its first and last label
    last: int


def whole_words(labels: Iterable[str]) -> list[WholeWord]:
    words: list[WholeWord] = []
    for place, label in ((place, part) for place, whole in enumerate(labels) for part in whole.split(SPACE)):
        if label.startswith(CONTINUES) and words:
            words[-1] = WholeWord(words[-1].text + label.removeprefix(CONTINUES), words[-1].first, place)
        else:
            words.append(WholeWord(label.removeprefix(OPENS), place, place))
    return [word for word in words if word.text]
