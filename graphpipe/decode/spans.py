"""Where slots and hotwords lie in a sentence, and how many of those that were said were heard."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from graphpipe.types.artifact import artifact

Units = tuple[str, ...]


@artifact
class Span(NamedTuple):
    slot: str | None  # None for a hotword
    begin: int
    end: int


def covered(spans: Iterable[Span]) -> set[int]:
    return {place for span in spans for place in range(span.begin, span.end)}


class PhraseFinder:
    def __init__(self, phrases: Iterable[Sequence[str]]) -> None:
        self._phrases = set(map(tuple, phrases))
        self._longest = max(map(len, self._phrases), default=0)

    def ends_from(self, units: Units, begin: int) -> list[int]:
        """Of the phrases that begin here."""
        ends = range(begin + 1, min(begin + self._longest, len(units)) + 1)
        return [end for end in ends if units[begin:end] in self._phrases]


def hotwords_in(units: Units, lists: Sequence[PhraseFinder]) -> list[Span]:
    """From left to right, the longest phrase wins."""
    spans: list[Span] = []
    for begin in range(len(units)):
        is_free = not spans or spans[-1].end <= begin
        if is_free and (ends := [end for each in lists for end in each.ends_from(units, begin)]):
            spans.append(Span(None, begin, max(ends)))
    return spans


class Side(NamedTuple):
    """An utterance as it was said, or as it was heard."""

    units: Units
    spans: list[Span]

    def phrases(self) -> Counter[tuple[str | None, Units]]:
        return Counter((span.slot, self.units[span.begin : span.end]) for span in self.spans)

    def outside_spans(self) -> list[str]:
        inside = covered(self.spans)
        return [unit for place, unit in enumerate(self.units) if place not in inside]


@artifact
@dataclass(frozen=True)
class Tally:
    """Rates are in percent, and None where there is nothing to divide by."""

    slot: str | None  # None for the hotwords
    said: int
    heard: int
    right: int

    @property
    def name(self) -> str:
        return self.slot or "hotwords"

    @property
    def recall(self) -> float | None:
        return percent(self.right, self.said)

    @property
    def precision(self) -> float | None:
        return percent(self.right, self.heard)

    @property
    def false_alarms(self) -> int:
        return self.heard - self.right


def percent(part: int, whole: int) -> float | None:
    return round(100 * part / whole, 4) if whole else None


def tallies(utterances: Iterable[tuple[Side, Side]], slots: Iterable[str | None]) -> list[Tally]:
    """A phrase is heard right if its utterance has the very same words in the same slot."""
    totals = [Counter[str | None]() for _ in range(3)]
    for reference, hypothesis in utterances:
        said, heard = reference.phrases(), hypothesis.phrases()
        for total, phrases in zip(totals, (said, heard, said & heard), strict=True):
            total.update(slot for slot, _ in phrases.elements())
    return [Tally(slot, *(total[slot] for total in totals)) for slot in slots]
