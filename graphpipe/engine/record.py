"""What happened in a run: the facts behind the summary, the manifest and the report."""

from dataclasses import dataclass, field, replace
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


@dataclass(frozen=True)
class OutputRecord(FileRecord):
    xxh3: str | None = None  # None in a manifest of the first release


@dataclass
class RunRecord:
    command: str
    config: dict[str, Any]  # by dotted key, as saved
    used_sample: bool
    config_command: str = ""  # the last command that ran: the one that `config` repeats
    inputs: dict[str, FileRecord] = field(default_factory=dict)  # by config key
    stages: list[StageRecord] = field(default_factory=list)
    printouts: list[Printout] = field(default_factory=list)
    outputs: list[OutputRecord] = field(default_factory=list)
    out: Path | None = None  # None if the command wrote no files
    changed_inputs: list[str] = field(default_factory=list)  # in a rerun, the keys whose files differ

    @property
    def failed(self) -> bool:
        """Whether the command's verdict is negative, as when `check` finds that the inputs do not fit."""
        return any(printout.failed for printout in self.printouts)

    def add_stages(self, stages: list[StageRecord]) -> None:
        """A stage that runs again for a follow-up command keeps one record, with its latest notes."""
        by_name = {stage.name: stage for stage in self.stages}
        for stage in stages:
            if earlier := by_name.get(stage.name):
                seconds = round(earlier.seconds + stage.seconds, 4)
                stage = replace(stage, cached=earlier.cached and stage.cached, seconds=seconds)
            by_name[stage.name] = stage
        self.stages = list(by_name.values())

    @property
    def notes(self) -> list[Note]:
        return [note for stage in self.stages for note in stage.notes]

    def figures(self, topic: str) -> dict[str, Any]:
        """The figures of all notes on a topic, such as `figures("graph")["arcs"]`."""
        return {
            name: value for note in self.notes if note.topic == topic for name, value in note.figures.items()
        }
