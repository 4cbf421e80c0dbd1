"""Gives each test utterance's own hotwords and slot phrases."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from graphpipe.engine.stage import FilePath, Pipeline, Stage, setting
from graphpipe.formats.request_lists import RequestLists, listed_files, read_request_lists
from graphpipe.notes import examples, note
from graphpipe.units import counted

from .keys import Slots

if TYPE_CHECKING:
    from graphpipe.decode.graph import SearchGraph


class ReadLists(Stage):
    name = "lists"
    gives = ("lists",)
    stored = False

    path: FilePath | None = setting(
        "eval.lists", None, "JSON Lines with each utterance's id, hotwords, and phrases for run-time slots."
    )

    def applies(self) -> bool:
        return self.path is not None

    def input_files(self) -> Iterator[tuple[str, Path]]:
        # The engine checks each file as it is handed over, so this one exists by the time it is opened.
        yield from super().input_files()
        for place, path in enumerate(listed_files(self.path) if self.path else (), 1):
            yield f"eval.lists.file{place}", path

    def run(self) -> dict[str, RequestLists]:
        assert self.path
        return read_request_lists(self.path)


class CheckLists(Stage):
    """For `graphpipe check`: makes every request's context, so that its faults and losses show."""

    name = "lists_fit"
    gives = ("lists_fit",)
    stored = False

    slots: Slots

    def applies_in(self, pipeline: Pipeline) -> bool:
        return bool(pipeline.sources("lists")) or any(options.runtime for options in self.slots.values())

    def run(self, search_graph: "SearchGraph", lists: dict[str, RequestLists] | None = None) -> None:
        from graphpipe.decode.contexts import Contexts

        if names := [slot.name for slot in search_graph.runtime_slots]:
            note("lists", f"filled for each request, which only target=python can do: {examples(names)}")
        if lists:
            note("lists", f"eval.lists has {counted(len(lists), 'utterance')}")
        contexts = Contexts(search_graph, lists)
        for utterance in lists or [""]:
            contexts[utterance]
        contexts.warn_of_losses()
