"""Stages that stop a command without its `eval.*` keys, before anything is built."""

from typing import NoReturn

from graphpipe.engine.stage import Stage
from graphpipe.errors import ConfigError

from .keys import EmissionsFile, TranscriptsFile


class RequireEmissions(Stage):
    name = "require_emissions"
    gives = ("no_emissions",)
    commands = ("decode", "tune")
    rank = -100
    stored = False

    emissions: EmissionsFile

    def applies(self) -> bool:
        return self.emissions is None

    def run(self) -> NoReturn:
        raise ConfigError(
            "There is nothing to decode.",
            "Add eval.emissions=FILE and eval.text=FILE. The sample has +eval=bpe500, char and phone.",
        )


class RequireTranscripts(Stage):
    name = "require_transcripts"
    gives = ("no_transcripts",)
    commands = ("tune",)
    rank = -99
    stored = False

    text: TranscriptsFile

    def applies(self) -> bool:
        return self.text is None

    def run(self) -> NoReturn:
        raise ConfigError("Tuning needs the transcripts of eval.emissions.", "Add eval.text=FILE.")
