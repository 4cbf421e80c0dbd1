"""A speech model's output on a set of utterances."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from .arrays import Floats


@dataclass(frozen=True)
class Emissions:
    """Each utterance's id and its float32 log-probabilities, as frames by tokens.

    Every loop over it calls `read` anew, so only one utterance at a time need be in memory. The stage that
    gives it has `stored = False`.
    """

    read: Callable[[], Iterator[tuple[str, Floats]]]

    def __iter__(self) -> Iterator[tuple[str, Floats]]:
        return self.read()
