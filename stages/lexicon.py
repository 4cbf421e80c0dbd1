"""The stages that spell the LM's words, and list those that are dropped."""

import numpy as np

from graphpipe.engine.results import NewFile, OutputFiles
from graphpipe.engine.stage import BUILD_COMMANDS, Stage
from graphpipe.formats.openfst.user_file import word_table
from graphpipe.formats.symbol_table import read_symbol_table
from graphpipe.lang.coverage import Coverage, spell_lm
from graphpipe.lang.rows import renumbered
from graphpipe.lang.speller import Speller
from graphpipe.notes import note
from graphpipe.types.fst import WordGraph
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.ngrams import NgramModel
from graphpipe.types.symbols import EPSILON_NAME, Symbols

from .keys import AllowLoss, WordTable

DROPPED_WORDS_FILE = "dropped_words.txt"


class SpellWords(Stage):
    name = "lexicon"
    gives = ("lm_lexicon", "coverage")

    words: WordTable
    allow_loss: AllowLoss

    def run(
        self, speller: Speller, lm: NgramModel | WordGraph, placeholders: tuple[str, ...] = ()
    ) -> tuple[Lexicon, Coverage]:
        spellings, coverage = spell_lm(speller, lm, placeholders)
        if fault := coverage.fault(bool(placeholders), self.allow_loss):
            raise fault
        figures = {"kept": coverage.kept, "dropped": len(coverage.dropped), "recased": coverage.num_recased}
        note("words", coverage.describe(), **figures, lost_probability=coverage.lost_probability)
        for line in coverage.describe_sources():
            note("words", line)

        is_kept = spellings.covers(len(lm.words))
        is_kept[[lm.words.ids[name] for name in placeholders if name in lm.words]] = True
        kept = [lm.words.names[word] for word in np.flatnonzero(is_kept).tolist()]
        if table := self._table(speller, lm):
            words = table.extended([*kept, *(lm.words.names[1:] if isinstance(lm, WordGraph) else ())])
            ids = words.lookup(lm.words.names)
        else:
            words, ids = Symbols((EPSILON_NAME, *kept)), np.cumsum(is_kept)
        return Lexicon(words, renumbered(spellings, ids)), coverage

    def _table(self, speller: Speller, lm: NgramModel | WordGraph) -> Symbols | None:
        """The user's own word ids, which are kept so that the graph fits their words.txt."""
        if self.words and isinstance(lm, NgramModel):
            return word_table(read_symbol_table(self.words))
        if speller.given and speller.keeps_ids:
            return speller.given.words
        return lm.words if isinstance(lm, WordGraph) else None


class ListDroppedWords(Stage):
    name = "dropped_words"
    gives = ("dropped_words",)
    commands = BUILD_COMMANDS

    def run(self, coverage: Coverage) -> OutputFiles:
        text = "".join(f"{word}\n" for word in coverage.dropped)
        return OutputFiles({DROPPED_WORDS_FILE: NewFile.of_text(text)} if text else {})
