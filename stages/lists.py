"""Gives each test utterance's own hotwords and slot phrases."""

from collections.abc import Iterator
from pathlib import Path

from graphpipe.engine.stage import FilePath, Stage, setting
from graphpipe.formats.request_lists import RequestLists, listed_files, read_request_lists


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
