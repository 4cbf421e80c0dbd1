"""The stages of `graphpipe explain`. Which applies depends on the words after the command."""

from typing import TYPE_CHECKING

from graphpipe.decode.references import References
from graphpipe.engine.results import Printout
from graphpipe.engine.stage import Arguments, Pipeline, Stage
from graphpipe.errors import ConfigError, did_you_mean
from graphpipe.formats.request_lists import RequestLists
from graphpipe.formats.transcripts import read_transcripts
from graphpipe.grammar.provenance import Provenance
from graphpipe.lang.speller import Speller
from graphpipe.target import ChosenTarget, registered_targets
from graphpipe.types.emissions import Emissions
from graphpipe.types.fst import Fst, WordGraph
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.ngrams import NgramModel

from .keys import LmScale, Slots, TranscriptsFile, WordBonus

if TYPE_CHECKING:
    from graphpipe.decode.context import Context
    from graphpipe.decode.graph import SearchGraph
    from graphpipe.explain.built import BuiltGrammar


class GatherGrammar(Stage):
    name = "built_grammar"
    gives = ("built_grammar",)
    stored = False

    scale: LmScale
    word_bonus: WordBonus

    def run(
        self,
        G: Fst,
        provenance: Provenance,
        lexicon: Lexicon,
        speller: Speller,
        lm: NgramModel | WordGraph,
        lm_lexicon: Lexicon,
    ) -> "BuiltGrammar":
        from graphpipe.explain.built import BuiltGrammar
        from graphpipe.explain.ngrams import Ngrams

        ngrams = Ngrams.of(lm, lm_lexicon.words) if isinstance(lm, NgramModel) else None
        provenance = provenance.of(G).without_rejection()
        return BuiltGrammar(
            provenance, lexicon, speller, lm, lm_lexicon.words, ngrams, self.scale, self.word_bonus
        )


class GatherFixedPhrases(Stage):
    """The phrases that run-time slots have in every request. They are not in G."""

    name = "fixed_phrases"
    gives = ("fixed_phrases",)
    stored = False

    slots: Slots

    def applies(self) -> bool:
        return any(options.runtime for options in self.slots.values())

    def run(self, search_graph: "SearchGraph") -> "Context":
        from graphpipe.decode.request import make_context

        return make_context(search_graph, {}, [])


class _Explain(Stage):
    gives = ("explanation",)
    commands = ("explain",)
    stored = False

    arguments: Arguments
    text: TranscriptsFile

    def names_utterances(self, pipeline: Pipeline) -> bool:
        if pipeline.command != "explain" or not (self.text and pipeline.sources("emissions")):
            return False
        return not self.arguments or self.arguments[0] in read_transcripts(self.text)


class ExplainSentences(_Explain):
    name = "explain"

    def applies_in(self, pipeline: Pipeline) -> bool:
        return not self.names_utterances(pipeline)

    def check_keys(self, pipeline: Pipeline) -> None:
        if not self.arguments:
            raise ConfigError(
                "There is nothing to explain.",
                'Give a sentence, as in `graphpipe explain "good morning"`, '
                "or set eval.emissions and eval.text.",
            )

    def run(self, built_grammar: "BuiltGrammar", fixed_phrases: "Context | None" = None) -> Printout:
        from graphpipe.explain.text import explain_sentences

        text = explain_sentences(built_grammar, self.arguments, fixed_phrases)
        # A mistyped utterance id is taken for a sentence.
        hint = self.text and did_you_mean(self.arguments[0], read_transcripts(self.text))
        return Printout(f"{text}\n\nNo utterance has this id. {hint}" if hint else text)


class ExplainUtterances(_Explain):
    name = "explain_errors"

    target: ChosenTarget

    def applies_in(self, pipeline: Pipeline) -> bool:
        return self.names_utterances(pipeline)

    def run(
        self,
        references: References,
        emissions: Emissions,
        built_grammar: "BuiltGrammar",
        search_graph: "SearchGraph",
        lists: dict[str, RequestLists] | None = None,
    ) -> Printout:
        from graphpipe.decode.contexts import Contexts
        from graphpipe.explain.utterance import Judge, explain_utterances

        may_widen = not registered_targets()[self.target].fixed_beam
        judge = Judge(built_grammar, references, Contexts(search_graph, lists), may_widen)
        return Printout(explain_utterances(judge, emissions, self.arguments))
