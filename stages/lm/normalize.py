"""Settles how written text becomes spoken words, for the stages that read text and transcripts."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from graphpipe.engine.stage import Pipeline, Stage, setting
from graphpipe.errors import ConfigError
from graphpipe.lang.alphabet import are_phones, cased_names
from graphpipe.letter_case import ModelCase
from graphpipe.lm.normalize import Normalizer, known_language
from graphpipe.types.tokens import Tokens

from ..keys import ONE_OR_SEVERAL, LmText, TokenizerFile, TokensFile, TranscriptsFile

Language = Annotated[
    bool | str,
    setting(
        "lm.normalize",
        False,
        "Turn written text into spoken words before counting: its language, such as de, or true for English.",
    ),
]
TranscriptLanguage = Annotated[
    bool | str | None,
    setting(
        "eval.normalize",
        None,
        "The same step for eval.text: true, false or a language. Default: lm.normalize.",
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
    # Read only to check that there is something to normalize.
    text: LmText
    transcripts: TranscriptsFile
    for_transcripts: TranscriptLanguage

    def applies(self) -> bool:
        return bool(self.language)

    def applies_in(self, pipeline: Pipeline) -> bool:
        files = (key for stage in pipeline.refiners("lm") for key, _ in stage.input_files())
        is_for_transcripts = self.transcripts and self.for_transcripts in (None, True)
        if self.text or is_for_transcripts or any(key.endswith((".text", ".mix_dev")) for key in files):
            return True
        raise ConfigError(
            "lm.normalize has no text to work on: it changes lm.text, texts in lm.mix, and eval.text.",
            "Drop lm.normalize. Write the words of a grammar or an ARPA file as they are spoken.",
        )

    def cache_parameters(self) -> dict[str, Any]:
        return self.model_dump(by_alias=True, include={"language", "kept"})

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

    wanted: TranscriptLanguage
    language: Language
    kept: Kept

    def applies(self) -> bool:
        return bool(self.language if self.wanted is None else self.wanted)

    def run(self) -> Normalizer:
        language = known_language("eval.normalize", self.wanted or False)
        return _normalizer(language or known_language("lm.normalize", self.language), self.kept)
