"""What a stage has to tell the user. Notes are cached with its result, so every run shows them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Literal

EXAMPLES_SHOWN = 5
Kind = Literal["result", "attention", "detail"]


@dataclass(frozen=True)
class Note:
    """One line of the summary. `figures` holds the same facts as JSON, for the manifest and reports."""

    topic: str
    text: str
    figures: dict[str, Any] = field(default_factory=dict)
    kind: Kind = "result"


_collected: ContextVar[list[Note]] = ContextVar("notes")


def note(topic: str, text: str, **figures: Any) -> None:
    """A line on the result, which the summary always shows.

    No note may hold a path: the cache knows files by content alone.
    """
    _collected.get([]).append(Note(topic, text, figures, "attention" if topic == "warning" else "result"))


def warn(topic: str, text: str, **figures: Any) -> None:
    """A line on what needs attention, such as dropped data or a guess. It ends the summary."""
    _collected.get([]).append(Note(topic, text, figures, "attention"))


def detail(topic: str, text: str, **figures: Any) -> None:
    """A line for the report, the manifest and --verbose."""
    _collected.get([]).append(Note(topic, text, figures, "detail"))


@contextmanager
def collect_notes() -> Iterator[list[Note]]:
    notes: list[Note] = []
    token = _collected.set(notes)
    try:
        yield notes
    finally:
        _collected.reset(token)


def examples(names: Sequence[str]) -> str:
    """The first few names, for a note or an error."""
    return ", ".join(names[:EXAMPLES_SHOWN]) + (", ..." if len(names) > EXAMPLES_SHOWN else "")
