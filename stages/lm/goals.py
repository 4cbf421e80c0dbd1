"""What comes of the LM besides a graph: lm.arpa in `out`, and its perplexity."""

from functools import partial
from typing import ClassVar

import numpy as np

from graphpipe.engine.results import NewFile, OutputFiles
from graphpipe.engine.stage import BUILD_COMMANDS, Stage, setting
from graphpipe.errors import InputError
from graphpipe.formats.arpa.write import write_arpa
from graphpipe.formats.text import read_text
from graphpipe.formats.transcripts import read_transcripts
from graphpipe.lm.corpus import Corpus
from graphpipe.lm.scoring import score_corpus
from graphpipe.lm.tagging import SlotPhrases, tag_corpus
from graphpipe.lm.text_file import begins_with_ids
from graphpipe.notes import note
from graphpipe.types.fst import WordGraph
from graphpipe.types.ngrams import NgramModel
from graphpipe.units import counted

from ..keys import (
    EmissionsFile,
    LmFst,
    LmMaxNgrams,
    LmMaxWords,
    LmMix,
    LmOrder,
    LmPrune,
    LmText,
    LmUnit,
    TranscriptsFile,
)
from .refiners import ngrams_for

LM_COMMAND = "lm"
# exp() of this still fits a float, and so JSON.
MAX_MEAN_COST = 700.0


class WriteLm(Stage):
    """`graphpipe lm` makes the LM alone, and needs no tokens."""

    name = "lm_write"
    gives = ("lm_file",)
    commands: ClassVar[tuple[str, ...]] = (LM_COMMAND,)

    def run(self, lm: NgramModel | WordGraph) -> OutputFiles:
        return OutputFiles({"lm.arpa": NewFile(partial(write_arpa, ngrams_for("graphpipe lm", lm)))})


class WriteChangedLm(WriteLm):
    """Beside a graph, the LM is written only if the user does not have it already."""

    name = "lm_export"
    gives = ("changed_lm_file",)
    commands = BUILD_COMMANDS

    text: LmText
    order: LmOrder
    entries: LmMix
    max_words: LmMaxWords
    threshold: LmPrune
    max_ngrams: LmMaxNgrams

    def applies(self) -> bool:
        return any(value for _, value in self)


class MeasurePerplexity(Stage):
    name = "perplexity"
    gives = ("perplexity",)
    commands = (*BUILD_COMMANDS, LM_COMMAND)

    transcripts: TranscriptsFile
    # With emissions, the lines must have ids.
    emissions: EmissionsFile
    has_ids: bool | None = setting(
        "eval.text_ids", None, "Without eval.emissions: whether each line of eval.text begins with an id."
    )
    unit: LmUnit
    fst: LmFst

    def applies(self) -> bool:
        return self.transcripts is not None and self.fst is None

    def run(self, lm: NgramModel | WordGraph, slot_phrases: SlotPhrases | None = None) -> float:
        """Unknown words are left out of the mean, and each sentence's end counts."""
        assert self.transcripts
        model = ngrams_for("The perplexity", lm)
        has_ids = True if self.emissions else self.has_ids
        if has_ids is None:
            has_ids = begins_with_ids(self.transcripts, model.words, self.unit, "eval.text_ids")
        if has_ids:
            lines, source = "\n".join(map(" ".join, read_transcripts(self.transcripts).values())), "eval.text"
        else:
            lines, source = read_text(self.transcripts), "eval.text, read as sentences without ids"
        text = Corpus.of_text([lines], self.unit)
        if not text.num_words:
            raise InputError(self.transcripts, None, "it holds no words.", "Give one sentence a line.")
        text = tag_corpus(text, slot_phrases) if slot_phrases else text
        costs, known = score_corpus(model, text)
        perplexity = float(np.exp(min(costs[known].sum() / max(known.sum(), 1), MAX_MEAN_COST)))
        words, unknown = text.num_words, int(np.count_nonzero(~known))
        rate = unknown / words
        note(
            "perplexity",
            f"{perplexity:,.2f} on {source}; {unknown:,} of {counted(words, 'word')} unknown ({rate:.2%})",
            perplexity=perplexity,
            words=words,
            unknown_words=unknown,
            unknown_rate=rate,
        )
        return perplexity
