"""Reads the token file, and settles the blank and the word boundary."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, get_args

from graphpipe.audio.description import ModelDescription
from graphpipe.engine.stage import Pipeline, Stage, setting
from graphpipe.errors import ConfigError
from graphpipe.formats.tokens import files_beside, read_token_file
from graphpipe.lang.blank import place_blank
from graphpipe.lang.boundary import find_boundary
from graphpipe.notes import note
from graphpipe.types.tokens import Extra, Tokens, is_disambiguation

from .keys import ONE_OR_SEVERAL, TokenizerFile, TokensFile, is_hybrid


class ReadTokens(Stage):
    name = "tokens"
    gives = ("tokens",)

    tokens: TokensFile
    tokenizer: TokenizerFile
    blank: str | None = setting(
        "lang.blank", None, "The blank's name, or first or last if it is not listed. Default: a usual name."
    )
    boundary: str | None = setting(
        "lang.boundary", None, "What marks words: a separator token, space, none, ▁ or @@. Default: found."
    )
    writes: Annotated[tuple[Extra, ...], ONE_OR_SEVERAL] = setting(
        "lang.writes",
        get_args(Extra),
        "What may pass where the LM lacks it, if the model has tokens for it: marks, capitals, tags.",
    )

    def applies_in(self, pipeline: Pipeline) -> bool:
        return not is_hybrid(pipeline)

    def input_files(self) -> Iterator[tuple[str, Path]]:
        yield from super().input_files()
        if self.tokens:
            yield from files_beside(self.tokens).items()

    def run(self, speech_model: ModelDescription | None = None) -> Tokens:
        if speech_model and not self.tokens:
            path, file = speech_model.tokens_path, speech_model.token_file
            tokens = place_blank(path, file, self.blank or speech_model.blank)
        elif given := self.tokens or self.tokenizer:
            file = read_token_file(given)
            tokens = place_blank(given, file, self.blank)
        else:
            remedy = "Add lang.tokens=FILE or model=NAME, or a preset: +lang=bpe500."
            raise ConfigError("No token file is given.", remedy)
        if speech_model:
            speech_model.check_fit(tokens, "`model` gives the tokens: leave out lang.tokens and lang.blank.")
        boundary = find_boundary(tokens.labels, self.boundary, file.separator)
        tokens = replace(tokens, boundary=boundary, writes=self.writes)
        text = f"{tokens.describe()}; {tokens.describe_boundary()}"
        if marks := sum(map(is_disambiguation, set(file.names) - set(tokens.names))):
            text += f"; disambiguation symbols left out: {marks:,}"
        note("tokens", text, count=len(tokens.names), blank=tokens.blank, boundary=tokens.boundary)
        return tokens
