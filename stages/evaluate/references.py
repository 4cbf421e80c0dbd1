"""Reference transcripts, and the units in which errors are counted."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, cast

from graphpipe.engine.stage import Stage, setting
from graphpipe.errors import ConfigError
from graphpipe.formats.transcripts import read_transcripts
from graphpipe.notes import examples
from graphpipe.types.artifact import artifact

from ..lexicon.alphabet import UNSPACED
from .settings import TranscriptsFile
from .words import fold


@artifact
@dataclass(frozen=True)
class References:
    transcripts: dict[str, list[str]]
    by_character: bool

    @property
    def rate_name(self) -> str:
        return "CER" if self.by_character else "WER"

    def units(self, words: Iterable[str]) -> list[str]:
        folded = [fold(word) for word in words]
        return list("".join("".join(folded).split())) if self.by_character else folded

    def units_of(self, utterance: str) -> list[str]:
        return self.units(self.transcripts[utterance])

    def length_of(self, utterances: list[str]) -> int:
        """The number of units in the transcripts of these utterances, of which some may have none."""
        length = sum(
            len(self.units_of(utterance)) for utterance in utterances if utterance in self.transcripts
        )
        if not length:
            raise ConfigError(
                f"eval.text has no words for the utterances of eval.emissions ({examples(utterances)}).",
                f"Its lines must begin with those ids, but begin with {examples(list(self.transcripts))}",
            )
        return length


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
        if self.unit != "auto":
            return References(transcripts, self.unit == "character")
        words = [word for transcript in transcripts.values() for word in transcript]
        # A character of a script without spaces counts about as much as a word of another.
        unspaced = [sum(map(len, UNSPACED.findall(word))) for word in words]
        return References(transcripts, sum(unspaced) > unspaced.count(0))
