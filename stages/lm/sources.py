"""The stages that give the LM: from an ARPA file, from text, or as a graph."""

from functools import partial

from graphpipe.engine.stage import BUILD_COMMANDS, FilePath, Pipeline, Stage, setting
from graphpipe.errors import ConfigError, InputError
from graphpipe.formats.arpa.read import read_arpa
from graphpipe.formats.jsgf.read import is_grammar
from graphpipe.grammar.slots.sources import format_of, read_slot_phrases
from graphpipe.lang.speller import Speller
from graphpipe.lang.token_lm import in_shifted_ids, in_tokens, in_words_of
from graphpipe.lm.corpus import Corpus, CutText, as_words
from graphpipe.lm.from_graph import read_lm_graph
from graphpipe.lm.normalize import Normalizer
from graphpipe.lm.steps import model_of_text
from graphpipe.lm.tagging import SlotPhrases
from graphpipe.lm.text_file import read_corpus
from graphpipe.types.fst import WordGraph
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.ngrams import NgramModel

from ..keys import DEFAULT_ORDER, LmCutoffs, LmFst, LmGrammar, LmOrder, LmText, LmUnit, Slots, WordsFile


class ReadArpa(Stage):
    name = "lm_arpa"
    gives = ("lm",)

    arpa: FilePath | None = setting("lm.arpa", None, "The LM as an ARPA file, plain or compressed.")
    # Read only to check that there is one source.
    fst: LmFst
    text: LmText
    grammar: LmGrammar

    def applies(self) -> bool:
        sources = {"lm.arpa": self.arpa, "lm.fst": self.fst, "lm.text": self.text, "lm.grammar": self.grammar}
        if len(given := [key for key, path in sources.items() if path]) > 1:
            raise ConfigError(
                f"{' and '.join(given)} are set, but the LM has one source. A preset (+lm=) sets one too.",
                "Keep one of them. To combine LMs, name the others in lm.mix.",
            )
        return self.arpa is not None

    def run(self) -> NgramModel:
        assert self.arpa
        return read_arpa(self.arpa)


class ReadFst(Stage):
    name = "lm_fst"
    gives = ("lm",)

    fst: LmFst
    words: WordsFile

    def applies(self) -> bool:
        return self.fst is not None

    def run(self) -> WordGraph:
        assert self.fst
        return read_lm_graph(self.fst, self.words)


class EstimateLm(Stage):
    name = "lm_text"
    gives = ("lm",)

    text: LmText
    order: LmOrder
    cutoffs: LmCutoffs
    unit: LmUnit
    has_ids: bool | None = setting(
        "lm.text_ids", None, "Whether each line of lm.text begins with an utterance id, which is left out."
    )

    def applies(self) -> bool:
        return self.text is not None

    def run(
        self,
        slot_phrases: SlotPhrases | None = None,
        cut_text: CutText = as_words,
        normalizer: Normalizer | None = None,
    ) -> NgramModel:
        assert self.text
        if is_grammar(self.text):
            raise InputError(self.text, None, "this is a grammar, not text.", "Give it as lm.grammar.")
        corpus = cut_text(read_corpus(self.text, self.unit, self.has_ids, normalizer=normalizer))
        return model_of_text(
            self.text, corpus, self.order or DEFAULT_ORDER, self.cutoffs, slot_phrases, self.unit
        )


class CutIntoTokens(Stage):
    name = "cut_text"
    gives = ("cut_text",)
    stored = False

    unit: LmUnit

    def applies(self) -> bool:
        return self.unit in ("token", "nemo")

    def run(self, speller: Speller) -> CutText:
        return partial(in_shifted_ids if self.unit == "nemo" else in_tokens, speller=speller)


class CutTestText(Stage):
    """A build finds out by itself that its LM is over tokens."""

    name = "cut_test_text"
    gives = ("cut_test_text",)
    stored = False

    def applies_in(self, pipeline: Pipeline) -> bool:
        return pipeline.command in BUILD_COMMANDS

    def run(self, speller: Speller, lm_lexicon: Lexicon) -> CutText:
        return partial(in_words_of, speller=speller, lexicon=lm_lexicon) if lm_lexicon.of_tokens else as_words


class ReadSlotPhrases(Stage):
    """Apart from the stages that count, so that without tagging an edited slot does not touch the LM."""

    name = "slot_phrases"
    gives = ("slot_phrases",)

    tag_slots: bool = setting(
        "lm.tag_slots", False, "Put each slot's tag in place of its phrases in the text."
    )
    slots: Slots
    unit: LmUnit

    def applies(self) -> bool:
        return self.tag_slots

    def run(self, normalizer: Normalizer | None = None) -> SlotPhrases:
        slots = self.slots.items()
        lists = {
            name: read_slot_phrases(name, slot)
            for name, slot in slots
            if slot.file and format_of(slot) == "phrases"
        }
        if not lists:
            raise ConfigError("lm.tag_slots is set, but no slot is a phrase list.", "Add +slots.NAME=FILE.")
        spoken = normalizer.rewrite if normalizer else str
        return {
            f"<{name}_SLOT>": Corpus.of_text(
                [spoken("\n".join(map(phrases.text_of, range(len(phrases)))))], self.unit
            )
            for name, phrases in lists.items()
        }
