"""Reads the reference transcripts."""

from pathlib import Path
from typing import Literal, cast

from graphpipe.decode.references import References
from graphpipe.engine.stage import Stage, setting
from graphpipe.formats.transcripts import read_transcripts
from graphpipe.lang.speller import Speller
from graphpipe.lm.normalize import Normalizer

from .keys import TranscriptsFile


class ReadReferences(Stage):
    name = "references"
    gives = ("references",)

    text: TranscriptsFile
    unit: Literal["auto", "word", "character"] = setting(
        "eval.unit", "auto", "What errors are counted in: word, character, or auto to go by the script."
    )
    ignores_punctuation: bool = setting(
        "eval.ignore_punctuation",
        False,
        "Take punctuation off references and results before counting errors.",
    )

    def applies(self) -> bool:
        return self.text is not None

    def run(self, speller: Speller, transcript_normalizer: Normalizer | None = None) -> References:
        transcripts = read_transcripts(cast(Path, self.text))
        if transcript_normalizer:
            transcripts = transcript_normalizer.transcripts_of(transcripts)
        references = References.in_unit_of_script(transcripts)
        by_character = references.by_character if self.unit == "auto" else self.unit == "character"
        return References(transcripts, by_character, self.ignores_punctuation, speller.is_turkic)
