"""The stages of `graphpipe explain`. Which applies depends on the words after the command."""

from typing import TYPE_CHECKING

from graphpipe.engine.stage import Stage
from graphpipe.grammar.slots.layout import SlotLayout
from graphpipe.lang.speller import Speller
from graphpipe.lm.from_ngrams import plan_histories
from graphpipe.types.arrays import Ints
from graphpipe.types.fst import Fst, WordGraph
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.ngrams import NgramModel

from .keys import LmScale, WordBonus

if TYPE_CHECKING:
    from graphpipe.explain.built import BuiltGrammar

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NoReturn, cast

from graphpipe.compile.ctc.shapes import TopologyName
from graphpipe.decode.references import References
from graphpipe.decode.search import Search
from graphpipe.engine.results import Printout, StoredFile
from graphpipe.engine.stage import Arguments
from graphpipe.errors import ConfigError, did_you_mean
from graphpipe.formats.emissions import read_emissions
from graphpipe.formats.transcripts import read_transcripts
from graphpipe.notes import examples
from graphpipe.progress import with_progress

from .keys import EmissionsFile, SearchingStage, Separators, TranscriptsFile

if TYPE_CHECKING:
    from graphpipe.explain.built import BuiltGrammar


class FindHistories(Stage):
    name = "histories"
    gives = ("state_histories",)

    def run(self, lm: NgramModel | WordGraph, lm_lexicon: Lexicon) -> tuple[Ints, Ints, Ints] | None:
        if isinstance(lm, WordGraph):
            return None
        histories = plan_histories(lm, lm_lexicon.words)
        return histories.nodes, histories.links, histories.landing


class GatherGrammar(Stage):
    name = "built_grammar"
    gives = ("built_grammar",)
    stored = False

    scale: LmScale
    word_bonus: WordBonus

    def run(
        self,
        G: Fst,
        lexicon: Lexicon,
        speller: Speller,
        lm: NgramModel | WordGraph,
        state_histories: tuple[Ints, Ints, Ints] | None,
        slot_layout: SlotLayout | None = None,
        hotword_origins: Ints | None = None,
        unboosted_G: Fst | None = None,
        spelling_states: tuple[int, int] = (0, 0),
    ) -> "BuiltGrammar":
        from graphpipe.explain.built import BuiltGrammar
        from graphpipe.explain.histories import Ngrams

        ngrams = Ngrams(lm, *state_histories) if state_histories and isinstance(lm, NgramModel) else None
        return BuiltGrammar(
            G,
            lexicon,
            speller,
            lm,
            ngrams,
            self.scale,
            self.word_bonus,
            slot_layout,
            hotword_origins,
            unboosted_G,
            range(*spelling_states),
            int(G.arcs["target"][0]) if speller.silence else 0,
        )


class _Explain(Stage):
    gives = ("explanation",)
    commands = ("explain",)
    stored = False

    arguments: Arguments
    emissions: EmissionsFile
    text: TranscriptsFile

    def subject(self) -> Literal["sentences", "utterances", "nothing"]:
        if (
            self.emissions
            and self.text
            and (not self.arguments or self.arguments[0] in read_transcripts(self.text))
        ):
            return "utterances"
        return "sentences" if self.arguments else "nothing"


class RequireSubject(_Explain):
    name = "require_sentence"

    def applies(self) -> bool:
        return self.subject() == "nothing"

    def run(self) -> NoReturn:
        raise ConfigError(
            "There is nothing to explain.",
            'Give a sentence, as in `graphpipe explain "good morning"`, or set eval.emissions and eval.text.',
        )


class ExplainSentences(_Explain):
    name = "explain"

    def applies(self) -> bool:
        return self.subject() == "sentences"

    def input_files(self) -> Iterator[tuple[str, Path]]:
        return iter(())

    def run(self, built_grammar: "BuiltGrammar") -> Printout:
        from graphpipe.explain.sentence import sentences_in
        from graphpipe.explain.text import explain_sentence

        walker = built_grammar.walker()
        texts = (explain_sentence(built_grammar, walker, words) for words in sentences_in(self.arguments))
        return Printout("\n\n".join([*texts, *self._hint_at_id()]))

    def _hint_at_id(self) -> Iterator[str]:
        """A mistyped utterance id is taken for a sentence."""
        if (
            self.emissions
            and self.text
            and (hint := did_you_mean(self.arguments[0], read_transcripts(self.text)))
        ):
            yield f"No utterance has this id. {hint}"


class ExplainUtterances(_Explain, SearchingStage):
    name = "explain_errors"

    separators: Separators

    def applies(self) -> bool:
        return self.subject() == "utterances"

    def run(
        self,
        references: References,
        built_grammar: "BuiltGrammar",
        topology: TopologyName,
        graph_file: StoredFile,
    ) -> Printout:
        from graphpipe.explain.utterance import Judge, errors_text

        search = Search(graph_file.path, self.pruning())
        judge = Judge(built_grammar, references, topology, self.separators, search)
        wanted = dict.fromkeys(self.arguments or references.transcripts)
        emissions = read_emissions(cast(Path, self.emissions), len(built_grammar.tokens.names))
        verdicts = {
            utterance: judge.judge(utterance, scores, in_detail=bool(self.arguments))
            for utterance, scores in with_progress(emissions, "explaining", "utterance")
            if utterance in wanted and utterance in references.transcripts
        }
        missing = [utterance for utterance in wanted if utterance not in verdicts]
        if missing and (self.arguments or not verdicts):
            raise ConfigError(
                f"These utterances are not in both eval.emissions and eval.text: {examples(missing)}",
                "Check the ids.",
            )
        if self.arguments:
            return Printout("\n\n".join(verdicts[utterance].text for utterance in wanted))
        return Printout(errors_text(list(verdicts.values())))
