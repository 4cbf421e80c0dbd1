"""Gives the emissions that the user has saved."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from graphpipe.engine.stage import FilePath, Stage, setting
from graphpipe.formats.emissions import read_emissions
from graphpipe.types.emissions import Emissions
from graphpipe.types.tokens import Tokens


class ReadEmissions(Stage):
    name = "emissions"
    gives = ("emissions",)
    stored = False

    path: FilePath | None = setting(
        "eval.emissions",
        None,
        "The model's output on test speech: an .npz, an .npy file, a folder of those, or a Kaldi archive.",
    )

    def applies(self) -> bool:
        return self.path is not None

    def input_files(self) -> Iterator[tuple[str, Path]]:
        yield from super().input_files()
        # An .npy file's name is its utterance's id, so it must be part of the cache key.
        if self.path and self.path.suffix.lower() == ".npy":
            yield self.path.name, self.path

    def run(self, tokens: Tokens) -> Emissions:
        assert self.path
        return Emissions(partial(read_emissions, self.path, len(tokens.names)))
