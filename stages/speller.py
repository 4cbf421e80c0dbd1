"""The stage that reads the user's lexicon and tokenizer, and decides what may be spelled automatically."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from graphpipe.audio.description import ModelDescription
from graphpipe.engine.stage import Pipeline, Stage, setting
from graphpipe.errors import ConfigError, did_you_mean
from graphpipe.formats.tokens import read_token_file
from graphpipe.grammar.silence import NO_SILENCE, usual_silence
from graphpipe.lang.automatic import AutomaticSpeller, speller_from_tokens
from graphpipe.lang.lexicon import lexicon_speller
from graphpipe.lang.speller import Speller
from graphpipe.lang.tokenizer import TOKENIZER_DIALECTS, own_tokenizer
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.tokens import Tokens

from .keys import LexiconFile, TokenizerFile, TokensFile, WordsFile


class ReadSpeller(Stage):
    name = "speller"
    gives = ("speller",)

    lexicon: LexiconFile
    tokens: TokensFile
    tokenizer: TokenizerFile
    words: WordsFile
    auto_spell: bool | None = setting(
        "lang.auto_spell", None, "Spell the words that the lexicon lacks. Default: where it is well defined."
    )
    transliterate: bool = setting(
        "lang.transliterate", True, "Spell a word without its accents and marks, if the model lacks them."
    )
    dotless_i: bool | None = setting(
        "lang.dotless_i",
        None,
        "I is the capital of ı and İ that of i, as in Turkish. Default: by the tokens.",
    )
    silence: str | None = setting(
        "lang.silence", None, "A token that may stand between words, or none. Default: SIL for a Kaldi model."
    )
    silence_probability: float = setting(
        "lang.silence_probability", 0.5, "How likely lang.silence is after each word.", gt=0, lt=1
    )

    def applies_in(self, pipeline: Pipeline) -> bool:
        return not pipeline.sources("lookahead_words")

    def check_keys(self, pipeline: Pipeline) -> None:
        if pipeline.sources("hmms") and (not self.lexicon or self.auto_spell or self.tokenizer):
            raise ConfigError(
                "The words of a Kaldi model need pronunciations: letters and tokenizers cannot spell them.",
                "Give lang.lexicon=FILE, and neither lang.auto_spell nor lang.tokenizer.",
            )

    def input_files(self) -> Iterator[tuple[str, Path]]:
        yield from super().input_files()
        if table := self._table_beside_lexicon():
            yield "lm.words", table

    def run(self, tokens: Tokens, speech_model: ModelDescription | None = None) -> Speller:
        speller = Speller(tokens, None, None)
        if self.lexicon:
            speller = lexicon_speller(self.lexicon, tokens, self.words or self._table_beside_lexicon())
        speller = replace(
            speller,
            silence=self._silence(speller),
            transliterates=self.transliterate,
            dotless_i=self.dotless_i,
        )
        return replace(speller, automatic=self._automatic(tokens, speller.given, speech_model))

    def _silence(self, speller: Speller) -> tuple[int, float] | None:
        labels, name = speller.tokens.labels, self.silence
        if name is None:
            # An L has its own silence, or was made without any.
            if speller.keeps_ids or not speller.tokens.is_hybrid:
                return speller.silence
            name = usual_silence(speller.tokens)
        if name in labels:
            return labels[name], self.silence_probability
        if name == NO_SILENCE:
            return None
        remedy = did_you_mean(name, labels) or "Name a token other than the blank."
        raise ConfigError(f"lang.silence={name} is not a token.", remedy)

    def _table_beside_lexicon(self) -> Path | None:
        if self.lexicon and not self.words and {".pt", ".fst"} & set(self.lexicon.suffixes):
            table = self.lexicon.with_name("words.txt")
            return table if table.is_file() else None
        return None

    def _automatic(
        self, tokens: Tokens, given: Lexicon | None, speech_model: ModelDescription | None
    ) -> AutomaticSpeller | None:
        if self.auto_spell is False or tokens.is_hybrid:
            if not given:
                raise ConfigError("With lang.auto_spell=false a lexicon is needed.", "Add lang.lexicon=FILE.")
            return None
        path = self.tokenizer or (speech_model.tokenizer_path if speech_model else self.tokens)
        assert path
        file = read_token_file(path)
        if self.tokenizer or file.dialect in TOKENIZER_DIALECTS:
            return AutomaticSpeller(tokens, own_tokenizer(path, file, tokens), unspaced_only=False)
        return speller_from_tokens(tokens, given, forced=bool(self.auto_spell))
