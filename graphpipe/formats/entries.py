"""A list of phrases as a program hands it over: strings, entries, a mapping to weights, or a file."""

import math
import numbers
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from graphpipe.errors import ConfigError, InputError

from .phrases import RESERVED, PhraseList, number_phrases, read_phrases
from .tables import BLANKS, layout_of

GivenList = Iterable[str | Mapping[str, Any]] | Mapping[str, Any] | os.PathLike[str]

# Half a character, which text that was cut in UTF-16 may end in.
_SURROGATE = re.compile("[\ud800-\udfff]")
_ENTRY_FIELDS = {"spoken", "written", "count", "boost"}
_ENTRY_FORM = 'Give a string, or an entry such as {"spoken": "mom", "written": "Jane Doe", "count": 3}.'


@dataclass(frozen=True)
class Entries:
    """No text is empty, and single spaces set off its words."""

    texts: tuple[str, ...] = ()
    weights: tuple[float | None, ...] = ()
    written: tuple[str, ...] = ()  # "" where a text has no written form but itself

    @staticmethod
    def of(phrases: PhraseList) -> "Entries":
        weights = (None if math.isnan(weight) else weight for weight in phrases.weights.tolist())
        texts = tuple(map(phrases.text_of, range(len(phrases))))
        return Entries(texts, tuple(weights), phrases.written or ("",) * len(texts))

    def followed_by(self, more: "Entries") -> "Entries":
        return Entries(self.texts + more.texts, self.weights + more.weights, self.written + more.written)

    def recased(self, convert: Callable[[str], str]) -> "Entries":
        return replace(self, texts=tuple(map(convert, self.texts)))

    def phrases(self) -> PhraseList:
        text, lines = "".join(f"{text}\n" for text in self.texts), np.arange(len(self.texts)) + 1
        written = self.written if any(self.written) else ()
        return PhraseList(*number_phrases(text), np.array(self.weights, float), lines, written)


def is_table(given: Any) -> bool:
    """A file together with its layout: {"file": ..., "columns": ...}."""
    return isinstance(given, Mapping) and isinstance(given.get("file"), str | os.PathLike)


def entries_of(given: Any, what: str) -> Entries:
    """`what` names the list in messages. Blank entries are passed over."""
    if isinstance(given, os.PathLike) or is_table(given):
        return _read_file(given if is_table(given) else {"file": given}, what)
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        remedy = "Give a list of phrases, a mapping from phrases to weights, or a file as a pathlib.Path."
        raise ConfigError(f"{what} is one {type(given).__name__}, not a list.", remedy)
    texts, weights, written_forms = [], [], []
    for text, weight, written in _fields_of(given, what):
        if weight is not None and not (isinstance(weight, numbers.Real) and math.isfinite(weight)):
            cause = f"In {what}, the weight of {text!r:.60} is {weight!r:.60}."
            raise ConfigError(cause, f"Give a number. For a written form: {_ENTRY_FORM}")
        if tidy := _tidy(text, what):
            texts.append(tidy)
            weights.append(None if weight is None else float(weight))
            written_forms.append(written)
    return Entries(tuple(texts), tuple(weights), tuple(written_forms))


def _tidy(text: Any, what: str) -> str:
    if not isinstance(text, str):
        raise ConfigError(f"{what} holds {text!r:.60}, which is not text.", _ENTRY_FORM)
    return BLANKS.sub(" ", text if text.isascii() else _SURROGATE.sub("\ufffd", text)).strip(" ")


def _fields_of(given: Iterable[Any], what: str) -> Iterator[tuple[Any, Any, str]]:
    """What is spoken, its weight and what is written. An entry may have several spoken forms."""
    if isinstance(given, Mapping):
        yield from ((text, weight, "") for text, weight in given.items())
        return
    for entry in given:
        if isinstance(entry, str) or not isinstance(entry, Mapping):
            yield entry, None, ""
            continue
        if not _ENTRY_FIELDS.issuperset(entry) or entry.keys().isdisjoint(("spoken", "written")):
            raise ConfigError(f"{what} holds an entry with the fields {list(entry)!r:.80}.", _ENTRY_FORM)
        written = entry.get("written")
        written = "" if written is None else _tidy(str(written) if type(written) is int else written, what)
        if RESERVED.search(written):
            raise ConfigError(f"In {what}, {written!r:.60} holds a reserved symbol.", "Write it otherwise.")
        spoken, weight = entry.get("spoken") or written, entry.get("count", entry.get("boost"))
        for text in spoken if isinstance(spoken, list | tuple) else [spoken]:
            yield text, weight, written


def _read_file(given: Mapping[str, Any], what: str) -> Entries:
    form = 'Give the list as {"file": PATH, "columns": {"spoken": "Name"}}.'
    weighted = given.get("weights")
    if not (isinstance(weighted, bool | None) and {"file", "columns", "weights"} >= set(given)):
        raise ConfigError(f"{what} is not a file with its columns: {dict(given)!r:.200}.", form)
    try:
        columns = layout_of(given.get("columns"))
    except ValueError as error:
        raise ConfigError(f"The columns of {what}: {error}.", form) from error
    try:
        return Entries.of(read_phrases(Path(given["file"]).expanduser(), weighted, "weights", columns))
    except InputError as error:
        if "columns" not in error.remedy and "weights" not in error.remedy:
            raise
        raise InputError(error.path, error.line, error.cause, f"{error.remedy}\n{form}") from error
