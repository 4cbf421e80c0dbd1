"""What a search gives: text at once, and words, times and slots when they are asked for."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Protocol


@dataclass(frozen=True, slots=True)
class Word:
    word: str
    start: float  # in seconds
    end: float
    confidence: float  # from 0 to 1


@dataclass(frozen=True, slots=True)
class Slot:
    name: str
    spoken: str
    written: str
    start: float
    end: float
    confidence: float  # of its weakest word


@dataclass(frozen=True)
class Details:
    outputs: list[str]  # the words that a static graph would write, with any marks of slots
    written: str
    words: list[Word]
    slots: list[Slot]
    rejected: bool


class Passage(Protocol):
    """A stretch of a result. A long stream has many, which its results share."""

    text: str

    def details(self) -> Details: ...


class Result:
    """One reading of the speech. It can be compared, pickled, and turned into JSON with `to_dict`."""

    def __init__(
        self, passages: Sequence[Passage], cost: float, reached_final: bool, others: Sequence["Result"] = ()
    ) -> None:
        self._passages = passages
        self._others = others
        self.cost = cost  # -ln of the path's probability: its sound, its LM cost, less any boosts
        self.reached_final = reached_final  # False in a partial result, or if the graph could not end here

    @cached_property
    def text(self) -> str:
        """As spoken: whole words, and no marks."""
        return " ".join(passage.text for passage in self._passages if passage.text)

    @property
    def written(self) -> str:
        return self.details.written

    @property
    def words(self) -> list[Word]:
        return self.details.words

    @property
    def slots(self) -> list[Slot]:
        """In the order in which they begin. A slot comes before those inside it."""
        return self.details.slots

    @property
    def rejected(self) -> bool:
        """Whether the speech was no sentence of lm.grammar. Then there is no text, word or slot."""
        return self.details.rejected

    @property
    def alternatives(self) -> list["Result"]:
        """Results with distinct texts, best first. The first is this one."""
        return [self, *self._others]

    @cached_property
    def details(self) -> Details:
        parts = [passage.details() for passage in self._passages]
        return Details(
            [output for part in parts for output in part.outputs],
            " ".join(part.written for part in parts if part.written),
            [word for part in parts for word in part.words],
            [slot for part in parts for slot in part.slots],
            any(part.rejected for part in parts),
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "written": self.written,
            "cost": self.cost,
            "rejected": self.rejected,
            "reached_final": self.reached_final,
            "words": list(map(asdict, self.words)),
            "slots": list(map(asdict, self.slots)),
            "alternatives": [{"text": each.text, "cost": each.cost} for each in self.alternatives],
        }

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result) and self.to_dict() == other.to_dict()

    def __repr__(self) -> str:
        return f"Result({self.text!r}, cost={self.cost:.3f})"

    def __getstate__(self) -> dict[str, Any]:
        """Without the passages, which refer to the whole graph."""
        return vars(self) | {"text": self.text, "details": self.details, "_passages": ()}
