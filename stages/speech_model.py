"""The stages that read a Hugging Face model, and run it on the test speech."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO

import numpy as np
from pydantic import AfterValidator

from graphpipe.audio.description import ModelDescription, describe_model
from graphpipe.audio.hub import description_files, settled_name, weight_files
from graphpipe.engine.results import NewFile, StoredFile
from graphpipe.engine.stage import FilePath, Pipeline, Stage, setting
from graphpipe.errors import ConfigError
from graphpipe.formats.ark import write_matrix
from graphpipe.formats.emissions import read_emissions
from graphpipe.formats.recordings import find_recordings
from graphpipe.progress import with_progress
from graphpipe.ranks import SearchGraphRank
from graphpipe.types.emissions import Emissions
from graphpipe.types.tokens import Tokens

if TYPE_CHECKING:
    from graphpipe.decode.graph import SearchGraph

ModelName = Annotated[
    Annotated[str, AfterValidator(settled_name)] | None,
    setting(
        "model", None, "A Hugging Face CTC model, by name, name@revision or folder. It gives the tokens."
    ),
]


class DescribeModel(Stage):
    name = "speech_model"
    gives = ("speech_model",)
    stored = False

    model: ModelName

    def applies(self) -> bool:
        return self.model is not None

    def input_files(self) -> Iterator[tuple[str, Path]]:
        assert self.model
        return ((f"model/{path.name}", path) for path in description_files(self.model))

    def run(self) -> ModelDescription:
        assert self.model
        return describe_model(self.model)


class NameModel(Stage):
    """Lets `transcribe` find the model, and gives words their times in its frames."""

    name = "model_of_graph"
    gives = ("search_graph",)
    rank = SearchGraphRank.MODEL
    stored = False

    def applies_in(self, pipeline: Pipeline) -> bool:
        return bool(pipeline.sources("speech_model"))

    def run(self, search_graph: "SearchGraph", speech_model: ModelDescription) -> "SearchGraph":
        return replace(search_graph, model=speech_model.name, frame_ms=speech_model.frame_ms)


class _AudioStage(Stage):
    audio: FilePath | None = setting(
        "eval.audio", None, "Test speech for `model` to hear: a folder of sound files, or a wav.scp of paths."
    )

    def applies(self) -> bool:
        return self.audio is not None

    def input_files(self) -> Iterator[tuple[str, Path]]:
        assert self.audio
        if not self.audio.is_dir():
            yield "eval.audio", self.audio


class RunModel(_AudioStage):
    """It needs nothing of the graph, so one run of the model serves every LM."""

    name = "audio_scores"
    gives = ("audio_scores",)

    model: ModelName

    def check_keys(self, pipeline: Pipeline) -> None:
        if not self.model:
            raise ConfigError("eval.audio needs a speech model.", "Add model=NAME, or give eval.emissions.")

    def input_files(self) -> Iterator[tuple[str, Path]]:
        assert self.audio and self.model
        yield from super().input_files()
        yield from ((f"eval.audio/{name}", path) for name, path in find_recordings(self.audio).items())
        yield from ((f"model/{path.name}", path) for path in weight_files(self.model))

    def run(self, speech_model: ModelDescription) -> NewFile:
        from graphpipe.audio.model import SpeechModel
        from graphpipe.audio.sound import read_sound

        assert self.audio
        model, recordings = SpeechModel(speech_model), find_recordings(self.audio)

        def write_archive(file: BinaryIO) -> None:
            for utterance, path in with_progress(recordings.items(), "listening", "file"):
                windows = model.scores(read_sound(path, speech_model.sample_rate))
                write_matrix(file, utterance, np.concatenate(list(windows)))

        return NewFile(write_archive)


class ReadAudioScores(_AudioStage):
    name = "audio_emissions"
    gives = ("emissions",)
    stored = False

    def run(self, audio_scores: StoredFile, tokens: Tokens) -> Emissions:
        return Emissions(partial(read_emissions, audio_scores.path, len(tokens.names)))
