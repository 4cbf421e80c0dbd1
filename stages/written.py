"""Tells the stages that read grammars whether to keep their written forms."""

from typing import Any

from graphpipe.engine.stage import Pipeline, Stage
from graphpipe.target import ChosenTarget

from .keys import WrittenForms


class KeepWritten(Stage):
    """Its result is the same for every target, so they share the G that is made with it."""

    name = "keeps_written"
    gives = ("keeps_written",)

    target: ChosenTarget
    written_forms: WrittenForms

    def applies_in(self, pipeline: Pipeline) -> bool:
        # Paths that differ only in what they write would take room in the narrow searches of `tune`.
        return pipeline.command != "tune" and (self.written_forms or self.target == "python")

    def cache_parameters(self) -> dict[str, Any]:
        return {}

    def run(self) -> bool:
        return True
