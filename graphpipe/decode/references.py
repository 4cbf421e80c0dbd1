"""Reference transcripts, and the units in which errors are counted."""

from collections.abc import Iterable
from dataclasses import dataclass

from graphpipe.errors import ConfigError
from graphpipe.lang.alphabet import UNSPACED
from graphpipe.lang.punctuation import without_punctuation
from graphpipe.letter_case import fold
from graphpipe.notes import examples
from graphpipe.types.artifact import artifact


@artifact
@dataclass(frozen=True)
class References:
    transcripts: dict[str, list[str]]
    by_character: bool
    ignores_punctuation: bool = False
    is_turkic: bool = False  # whether I is the capital of ı

    @staticmethod
    def in_unit_of_script(transcripts: dict[str, list[str]], is_turkic: bool = False) -> "References":
        """A character of a script without spaces counts about as much as a word of another."""
        unspaced = [sum(map(len, UNSPACED.findall(word))) for words in transcripts.values() for word in words]
        return References(transcripts, sum(unspaced) > unspaced.count(0), is_turkic=is_turkic)

    @property
    def rate_name(self) -> str:
        return "CER" if self.by_character else "WER"

    def units(self, words: Iterable[str]) -> list[str]:
        if self.ignores_punctuation:
            words = [part for word in words for part in without_punctuation(word)]
        folded = [fold(word, self.is_turkic) for word in words]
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
