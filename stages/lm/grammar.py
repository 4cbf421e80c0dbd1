"""The stages for a grammar as the whole language, and for the rejection of other speech."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from graphpipe.engine.stage import Pipeline, Stage, setting
from graphpipe.errors import ConfigError
from graphpipe.formats.jsgf.imports import imported_files
from graphpipe.grammar.language import read_language
from graphpipe.grammar.provenance import Provenance
from graphpipe.grammar.reject import REJECT_WORD, with_reject_word, with_rejection
from graphpipe.grammar.slots.sources import format_of
from graphpipe.grammar.slots.tags import tag_test
from graphpipe.lm.corpus import UNKNOWN_WORDS
from graphpipe.notes import note
from graphpipe.ranks import GrammarRank
from graphpipe.types.fst import Fst, WordGraph
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.tokens import Tokens

from ..keys import LmGrammar, OpenVocabulary, RejectStrength, Slots


class ReadGrammar(Stage):
    name = "lm_grammar"
    gives = ("lm",)

    grammar: LmGrammar
    slots: Slots

    def applies(self) -> bool:
        return self.grammar is not None

    def cache_parameters(self) -> dict[str, Any]:
        return super().cache_parameters() | {"slots": list(self.slots)}

    def input_files(self) -> Iterator[tuple[str, Path]]:
        assert self.grammar
        yield from super().input_files()
        if format_of(self.grammar) == "jsgf":
            yield from imported_files(self.grammar.path, "lm.grammar")

    def run(self, keeps_written: bool = False) -> WordGraph:
        assert self.grammar
        return read_language(self.grammar, tag_test(self.slots), keeps_written)


class RejectOtherSpeech(Stage):
    name = "reject"
    gives = ("G", "lexicon", "provenance")
    rank = GrammarRank.REJECT
    stored = False

    enabled: bool = setting(
        "lm.reject", True, f"With lm.grammar: speech that the grammar lacks comes out as {REJECT_WORD}."
    )
    strength: RejectStrength
    open_vocabulary: OpenVocabulary

    def applies(self) -> bool:
        return self.enabled

    def applies_in(self, pipeline: Pipeline) -> bool:
        return any(isinstance(stage, ReadGrammar) for stage in pipeline.sources("lm"))

    def check_keys(self, pipeline: Pipeline) -> None:
        if pipeline.sources("lookahead_words"):
            raise ConfigError(
                f"A small Vosk model has a fixed vocabulary, so {REJECT_WORD} cannot be added to it.",
                'Set lm.reject=false, and give the grammar the model\'s own word for other speech: "[unk]"+.',
            )

    def run(
        self, G: Fst, lexicon: Lexicon, provenance: Provenance, tokens: Tokens
    ) -> tuple[Fst, Lexicon, Provenance]:
        if self.open_vocabulary and not any(word in lexicon.words for word in UNKNOWN_WORDS):
            raise ConfigError(
                "open_vocabulary would let any word into the grammar, so little would be rejected.",
                'Write "<unk>", in quotes, where free words may stand, or set lm.reject=false.',
            )
        lexicon = with_reject_word(lexicon, tokens)
        provenance = with_rejection(provenance.of(G), lexicon, self.strength)
        note("reject", f"other speech comes out as {REJECT_WORD} (lm.reject_strength={self.strength:g})")
        return provenance.fst, lexicon, provenance
