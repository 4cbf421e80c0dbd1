"""The stages that spell the LM's words, and list those that are dropped."""

from graphpipe.engine.results import NewFile, OutputFiles
from graphpipe.engine.stage import BUILD_COMMANDS, Stage
from graphpipe.lang.coverage import Coverage, spell_lm
from graphpipe.lang.lexicon import number_words
from graphpipe.lang.speller import Speller, note_transliterated
from graphpipe.lang.token_lm import token_speller
from graphpipe.notes import detail, note
from graphpipe.types.fst import WordGraph
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.ngrams import NgramModel

from .keys import AllowLoss, LmUnit, WordsFile


class SpellWords(Stage):
    name = "lm_lexicon"
    gives = ("lm_lexicon", "coverage")

    words: WordsFile
    allow_loss: AllowLoss
    unit: LmUnit

    def run(
        self, speller: Speller, lm: NgramModel | WordGraph, placeholders: tuple[str, ...] = ()
    ) -> tuple[Lexicon, Coverage]:
        speller = token_speller(speller, lm.words.names, self.unit) or speller
        spellings, coverage = spell_lm(speller, lm, placeholders)
        if fault := coverage.fault(bool(placeholders), self.allow_loss):
            raise fault
        figures = {"kept": coverage.kept, "dropped": len(coverage.dropped), "recased": coverage.num_recased}
        note("words", coverage.describe(), **figures, lost_probability=coverage.lost_probability)
        note_transliterated("words", speller, lm.words.names)
        for line in coverage.describe_sources():
            detail("words", line)
        return number_words(lm, spellings, placeholders, speller, self.words), coverage


class ListDroppedWords(Stage):
    name = "dropped_words"
    gives = ("dropped_words",)
    commands = BUILD_COMMANDS

    def run(self, coverage: Coverage) -> OutputFiles:
        text = "".join(f"{word}\n" for word in coverage.dropped)
        return OutputFiles({"dropped_words.txt": NewFile.of_text(text)} if text else {})
