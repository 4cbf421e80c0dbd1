"""The stages of `graphpipe explain`. Which applies depends on the words after the command."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NoReturn, cast

from graphpipe.engine.results import Printout, StoredFile
from graphpipe.engine.stage import Arguments, Stage
from graphpipe.errors import ConfigError
from graphpipe.formats.emissions import read_emissions
from graphpipe.formats.transcripts import read_transcripts
from graphpipe.notes import examples
from graphpipe.progress import with_progress

from ..evaluate.references import References
from ..evaluate.search import Search
from ..evaluate.settings import Beam, EmissionsFile, MaxActive, TranscriptsFile
from ..lexicon.separators import Separators
from ..topology.shapes import TopologyName

if TYPE_CHECKING:
    from .built import BuiltGrammar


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
        from .sentence import sentences_in
        from .text import explain_sentence

        walker = built_grammar.walker()
        texts = (explain_sentence(built_grammar, walker, words) for words in sentences_in(self.arguments))
        return Printout("\n\n".join(texts))


class ExplainUtterances(_Explain):
    name = "explain_errors"

    beam: Beam
    max_active: MaxActive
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
        from .utterance import Judge

        search = Search(graph_file.path, self.beam, self.max_active)
        judge = Judge(built_grammar, references, topology, self.separators, search)
        wanted = set(self.arguments or references.transcripts) & references.transcripts.keys()
        emissions = read_emissions(cast(Path, self.emissions), len(built_grammar.tokens.names))
        verdicts = {
            utterance: judge.judge(utterance, scores, in_detail=bool(self.arguments))
            for utterance, scores in with_progress(emissions, "explaining", "utterance")
            if utterance in wanted
        }
        if missing := [
            name
            for name in self.arguments or ([] if verdicts else references.transcripts)
            if name not in verdicts
        ]:
            raise ConfigError(
                f"These utterances are not in both eval.emissions and eval.text: {examples(missing)}",
                "Check the ids.",
            )
        if self.arguments:
            return Printout("\n\n".join(verdicts[utterance].text for utterance in self.arguments))
        wrong = [verdict for verdict in verdicts.values() if verdict.blame]
        blames = ", ".join(f"{blame} {n:,}" for blame, n in Counter(one.blame for one in wrong).most_common())
        tally = f"{len(wrong):,} of {len(verdicts):,} utterances are wrong." + (
            f" Blame: {blames}." if wrong else ""
        )
        return Printout("\n\n".join([*(verdict.text for verdict in wrong), tally]))
