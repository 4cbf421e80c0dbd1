"""Settles how written text becomes spoken words, for the stages that read text and transcripts."""

from dataclasses import replace
from typing import Annotated, Literal

from graphpipe.engine.stage import Pipeline, Stage, setting
from graphpipe.lang.alphabet import are_phones, cased_names
from graphpipe.letter_case import ModelCase
from graphpipe.lm.normalize import Normalizer, known_language
from graphpipe.types.tokens import Tokens

from ..keys import ONE_OR_SEVERAL, TokenizerFile, TokensFile

Language = Annotated[
    bool | str,
    setting(
        "lm.normalize",
        False,
        "Turn written text into spoken words before counting: its language, such as de, or true for English.",
    ),
]
Kept = Annotated[
    list[Literal["case", "punctuation"]],
    ONE_OR_SEVERAL,
    setting(
        "lm.normalize_keep", [], "What normalizing keeps, for a model that writes it: case, punctuation."
    ),
]


def _normalizer(language: str | None, kept: Kept) -> Normalizer:
    return Normalizer(language, "keep" if "case" in kept else "lower", "punctuation" in kept)


class NormalizeText(Stage):
    name = "normalizer"
    gives = ("normalizer",)

    language: Language
    kept: Kept

    def applies(self) -> bool:
        return bool(self.language)

    def run(self) -> Normalizer:
        return _normalizer(known_language("lm.normalize", self.language), self.kept)


class MatchModelCase(Stage):
    """A stage of its own, since `graphpipe lm` may have no tokens."""

    name = "normalizer_case"
    gives = ("normalizer",)

    language: Language
    tokens: TokensFile
    tokenizer: TokenizerFile

    def applies_in(self, pipeline: Pipeline) -> bool:
        return bool(self.language and (self.tokens or self.tokenizer or pipeline.sources("speech_model")))

    def run(self, normalizer: Normalizer, tokens: Tokens) -> Normalizer:
        case = ModelCase(cased_names(tokens))
        if normalizer.case == "keep" or not case.is_upper or are_phones(tokens):
            return normalizer
        return replace(normalizer, case="upper", sharp_s=case.sharp_s)


class NormalizeTranscripts(Stage):
    name = "transcript_normalizer"
    gives = ("transcript_normalizer",)

    wanted: bool | str | None = setting(
        "eval.normalize",
        None,
        "The same step for eval.text: true, false or a language. Default: lm.normalize.",
    )
    language: Language
    kept: Kept

    def applies(self) -> bool:
        return bool(self.language if self.wanted is None else self.wanted)

    def run(self) -> Normalizer:
        language = known_language("eval.normalize", self.wanted or False)
        return _normalizer(language or known_language("lm.normalize", self.language), self.kept)
