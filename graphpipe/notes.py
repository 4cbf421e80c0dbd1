"""What a stage has to tell the user. Notes are cached with its result, so every run shows them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

EXAMPLES_SHOWN = 5


@dataclass(frozen=True)
class Note:
    """One line of the summary. `figures` holds the same facts as JSON, for the manifest and reports."""

    topic: str
    text: str
    figures: dict[str, Any] = field(default_factory=dict)


_collected: ContextVar[list[Note]] = ContextVar("notes")


def note(topic: str, text: str, **figures: Any) -> None:
    """Add a line to the summary. It must not hold a path: the cache knows files by content alone."""
    _collected.get([]).append(Note(topic, text, figures))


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
