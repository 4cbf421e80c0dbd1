"""A list of phrases as a program hands it over: strings, a mapping from strings to weights, or a file."""

import math
import numbers
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from graphpipe.errors import ConfigError

from .phrases import PhraseList, number_words, read_phrases

GivenList = Iterable[str] | Mapping[str, float | None] | os.PathLike[str]

_BLANKS = re.compile("[ \t\r\n]+")
# Half a character, which text that was cut in UTF-16 may end in.
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Entries:
    """No text is empty, and single spaces set off its words."""

    texts: tuple[str, ...] = ()
    weights: tuple[float | None, ...] = ()

    @staticmethod
    def of(phrases: PhraseList) -> "Entries":
        weights = (None if math.isnan(weight) else weight for weight in phrases.weights.tolist())
        return Entries(tuple(map(phrases.text_of, range(len(phrases)))), tuple(weights))

    def followed_by(self, more: "Entries") -> "Entries":
        return Entries(self.texts + more.texts, self.weights + more.weights)

    def recased(self, convert: Callable[[str], str]) -> "Entries":
        return Entries(tuple(map(convert, self.texts)), self.weights)

    def phrases(self) -> PhraseList:
        text = "".join(f"{text}\n" for text in self.texts)
        return PhraseList(*number_words(text), np.array(self.weights, float), np.arange(len(self.texts)) + 1)


def entries_of(given: Any, what: str) -> Entries:
    """`what` names the list in messages. Blank entries are passed over."""
    if isinstance(given, os.PathLike):
        return Entries.of(read_phrases(Path(given), None, "weights"))
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        remedy = "Give a list of phrases, a mapping from phrases to weights, or a file as a pathlib.Path."
        raise ConfigError(f"{what} is one {type(given).__name__}, not a list.", remedy)
    texts, weights = [], []
    for text, weight in given.items() if isinstance(given, Mapping) else ((text, None) for text in given):
        if not isinstance(text, str):
            raise ConfigError(
                f"{what} holds {text!r:.60}, which is not text.", "Give each phrase as a string."
            )
        if weight is not None and not (isinstance(weight, numbers.Real) and math.isfinite(weight)):
            raise ConfigError(f"In {what}, the weight of {text!r:.60} is {weight!r:.60}.", "Give a number.")
        if tidy := _BLANKS.sub(" ", text if text.isascii() else _SURROGATE.sub("\ufffd", text)).strip(" "):
            texts.append(tidy)
            weights.append(None if weight is None else float(weight))
    return Entries(tuple(texts), tuple(weights))
