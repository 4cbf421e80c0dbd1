"""A Recognizer that runs the speech model too."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from graphpipe.decode.context import Context
from graphpipe.decode.recognizer import Recognizer
from graphpipe.decode.result import Result
from graphpipe.errors import ConfigError

from .description import describe_model
from .hub import settled_name


class Transcriber(Recognizer):
    """Any number of threads may use one at once."""

    def __init__(
        self,
        folder: str | os.PathLike[str],
        model: str | os.PathLike[str] | None = None,
        *,
        device: str = "cpu",
        **search_options: Any,
    ) -> None:
        """`model` replaces the one that the graph was built for. The other options are a Recognizer's."""
        super().__init__(folder, **search_options)
        if not (name := model or self.model):
            raise ConfigError(
                f"The graph {folder} was built without a speech model.",
                "Name a model with the same tokens (--model, or model= in Python), or build with model=NAME.",
            )
        description = describe_model(settled_name(name))
        description.check_fit(self._graph.speller.tokens, "Build a graph for this model, with model=NAME.")
        frame_ms = search_options.get("frame_ms") or description.frame_ms
        self._graph = replace(self._graph, model=description.name, frame_ms=frame_ms)

        from .model import SpeechModel

        self._speech_model = SpeechModel(description, device)

    def transcribe(
        self, sound: Any, context: Context | None = None, nbest: int = 1, *, sample_rate: int | None = None
    ) -> Result:
        """`sound` is a file's path, or an array of samples with its `sample_rate`."""
        from .sound import converted_samples, read_sound

        rate, stream = self._speech_model.description.sample_rate, self.stream(context, nbest)
        if isinstance(sound, str | os.PathLike):
            blocks = read_sound(Path(sound), rate)
        else:
            blocks = converted_samples(sound, sample_rate, rate)
        windows = self._speech_model.scores(blocks)
        last = next(windows)
        for scores in windows:
            stream.accept(last)
            last = scores
        return stream.finish(last)
