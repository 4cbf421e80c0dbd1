"""Reads the reference transcripts."""

from pathlib import Path
from typing import Literal, cast

from graphpipe.decode.references import References
from graphpipe.engine.stage import Stage, setting
from graphpipe.formats.transcripts import read_transcripts

from .keys import TranscriptsFile


class ReadReferences(Stage):
    name = "references"
    gives = ("references",)

    text: TranscriptsFile
    unit: Literal["auto", "word", "character"] = setting(
        "eval.unit", "auto", "What errors are counted in: word, character, or auto to go by the script."
    )

    def applies(self) -> bool:
        return self.text is not None

    def run(self) -> References:
        transcripts = read_transcripts(cast(Path, self.text))
        if self.unit == "auto":
            return References.in_unit_of_script(transcripts)
        return References(transcripts, self.unit == "character")
