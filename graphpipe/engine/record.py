"""What happened in a run: the facts behind the summary, the manifest and the report."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from graphpipe.notes import Note

from .results import Printout


@dataclass(frozen=True)
class StageRecord:
    name: str
    cached: bool  # true too for a stage that was not needed, because all that follows it was cached
    seconds: float
    sources: dict[str, str]  # the stage that gave each artifact that it takes
    notes: list[Note]


@dataclass(frozen=True)
class FileRecord:
    path: str  # absolute for an input, and relative to `out` for an output
    size: int
    sha256: str


@dataclass
class RunRecord:
    command: str
    config: dict[str, Any]  # by dotted key, as saved
    used_sample: bool
    inputs: dict[str, FileRecord] = field(default_factory=dict)  # by config key
    stages: list[StageRecord] = field(default_factory=list)
    printouts: list[Printout] = field(default_factory=list)
    outputs: list[FileRecord] = field(default_factory=list)
    out: Path | None = None  # None if the command wrote no files

    @property
    def notes(self) -> list[Note]:
        return [note for stage in self.stages for note in stage.notes]

    def figures(self, topic: str) -> dict[str, Any]:
        """The figures of all notes on a topic, such as `figures("graph")["arcs"]`."""
        return {
            name: value for note in self.notes if note.topic == topic for name, value in note.figures.items()
        }
