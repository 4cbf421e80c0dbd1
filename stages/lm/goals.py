"""What comes of the LM besides a graph: lm.arpa in `out`, and its perplexity."""

from functools import partial
from typing import TYPE_CHECKING, ClassVar

from graphpipe.engine.results import NewFile, OutputFiles
from graphpipe.engine.stage import BUILD_COMMANDS, Pipeline, Stage, setting
from graphpipe.formats.arpa.write import write_arpa
from graphpipe.lm.corpus import CutText, as_words
from graphpipe.lm.normalize import Normalizer
from graphpipe.lm.scoring import perplexity
from graphpipe.lm.steps import name_of_unit, ngrams_for
from graphpipe.lm.tagging import SlotPhrases, tag_corpus
from graphpipe.lm.text_file import is_transcripts, read_test_text
from graphpipe.notes import note
from graphpipe.types.fst import WordGraph
from graphpipe.types.ngrams import NgramModel
from graphpipe.units import counted

from ..keys import LmFst, LmUnit, TranscriptsFile

if TYPE_CHECKING:
    from graphpipe.decode.parse import SlotParser

LM_COMMAND = "lm"
_MAKING_STAGES = ("lm_text", "lm_order", "lm_mix", "lm_vocabulary", "lm_prune")


class WriteLm(Stage):
    """`graphpipe lm` makes the LM alone, and needs no tokens."""

    name = "lm_file"
    gives = ("lm_file",)
    commands: ClassVar[tuple[str, ...]] = (LM_COMMAND,)

    def run(self, lm: NgramModel | WordGraph) -> OutputFiles:
        return OutputFiles({"lm.arpa": NewFile(partial(write_arpa, ngrams_for("graphpipe lm", lm)))})


class WriteChangedLm(WriteLm):
    """Beside a graph, the LM is written only if the user does not have it already."""

    name = "changed_lm_file"
    gives = ("changed_lm_file",)
    commands = BUILD_COMMANDS

    def applies_in(self, pipeline: Pipeline) -> bool:
        return any(stage.name in _MAKING_STAGES for stage in pipeline.stages)


class NoticeTestSpeech(Stage):
    """With emissions, from whichever stage, eval.text has ids. Knowing that must not run a model."""

    name = "has_test_speech"
    gives = ("has_test_speech",)

    def applies_in(self, pipeline: Pipeline) -> bool:
        return bool(pipeline.sources("emissions"))

    def run(self) -> bool:
        return True


class MeasurePerplexity(Stage):
    name = "perplexity"
    gives = ("perplexity",)
    commands = (*BUILD_COMMANDS, LM_COMMAND)

    transcripts: TranscriptsFile
    has_ids: bool | None = setting(
        "eval.text_ids", None, "Without test speech: whether each line of eval.text begins with an id."
    )
    unit: LmUnit
    fst: LmFst

    def applies(self) -> bool:
        return self.transcripts is not None and self.fst is None

    def applies_in(self, pipeline: Pipeline) -> bool:
        return not any(stage.name == "lm_grammar" for stage in pipeline.sources("lm"))

    def run(
        self,
        lm: NgramModel | WordGraph,
        has_test_speech: bool = False,
        slot_phrases: SlotPhrases | None = None,
        slot_parser: "SlotParser | None" = None,
        transcript_normalizer: Normalizer | None = None,
        cut_text: CutText = as_words,
        cut_test_text: CutText | None = None,
    ) -> float:
        assert self.transcripts
        model = ngrams_for("The perplexity", lm)
        has_ids = has_test_speech or self.has_ids
        if has_ids is None:
            has_ids = is_transcripts(self.transcripts, model.words, self.unit)
        if slot_parser:
            from graphpipe.decode.tagged_text import read_tagged_text

            text = read_tagged_text(
                self.transcripts, self.unit, has_ids, slot_parser, model.words, transcript_normalizer
            )
        else:
            text = read_test_text(self.transcripts, self.unit, has_ids, transcript_normalizer)
            text = tag_corpus(text, slot_phrases)
        cut = cut_test_text or cut_text
        text, unit = cut(text), name_of_unit(self.unit if cut is as_words else "token")
        value, unknown = perplexity(model, text)
        words, rate = text.num_words, unknown / text.num_words
        source = "eval.text" if has_ids else "eval.text, read as sentences without ids"
        source += ", with each slot as one word" if slot_parser or slot_phrases else ""
        line = f"{value:,.2f} on {source}; {unknown:,} of {counted(words, unit)} unknown ({rate:.2%})"
        note("perplexity", line, perplexity=value, words=words, unknown_words=unknown, unknown_rate=rate)
        return value
