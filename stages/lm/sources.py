"""The stages that give the LM as n-grams: from an ARPA file, or from text."""

from pathlib import Path

from graphpipe.engine.stage import Options, Stage, setting
from graphpipe.errors import ConfigError, InputError
from graphpipe.formats.arpa.read import read_arpa
from graphpipe.grammar.slots.sources import format_of, read_slot_phrases
from graphpipe.lm.corpus import FIRST_WORD, Corpus
from graphpipe.lm.kneser_ney import estimate
from graphpipe.lm.letter_case import in_case_of
from graphpipe.lm.summary import note_size
from graphpipe.lm.tagging import SlotPhrases, note_tags, tag_corpus
from graphpipe.lm.text_file import read_corpus
from graphpipe.notes import note
from graphpipe.types.ngrams import NgramModel
from graphpipe.types.symbols import Symbols
from graphpipe.units import counted

from ..keys import DEFAULT_ORDER, LmArpa, LmCutoffs, LmFst, LmOrder, LmText, LmUnit, Slots


class ReadArpa(Stage):
    name = "arpa"
    gives = ("lm",)

    arpa: LmArpa
    # Read only to check that there is one source.
    fst: LmFst
    text: LmText

    def applies(self) -> bool:
        sources = {"lm.arpa": self.arpa, "lm.fst": self.fst, "lm.text": self.text}
        if len(given := [key for key, path in sources.items() if path]) > 1:
            raise ConfigError(
                f"{' and '.join(given)} are set, but the LM has one source. A preset (+lm=) sets one too.",
                "Keep one of lm.arpa, lm.fst and lm.text. To combine LMs, name the others in lm.mix.",
            )
        return self.arpa is not None

    def run(self) -> NgramModel:
        assert self.arpa
        return read_arpa(self.arpa)


class TextOptions(Options):
    """How text becomes an LM."""

    order: LmOrder
    cutoffs: LmCutoffs
    unit: LmUnit

    def model_of_text(
        self, path: Path, corpus: Corpus, slots: SlotPhrases | None, known: Symbols | None = None
    ) -> NgramModel:
        """`known` holds the words of an LM that this one will join."""
        if known and (names := in_case_of(known, corpus.words.names)) is not corpus.words.names:
            note("lm", "the text is read in the letter case of the main LM")
            corpus = Corpus.renumbered(names, corpus.ids)
        if slots:
            corpus = tag_corpus(corpus, slots)
            note_tags(corpus, slots)
        model = estimate(corpus, self.order or DEFAULT_ORDER, self.cutoffs)
        if len(model.words) == FIRST_WORD < len(corpus.words):
            raise InputError(path, None, "lm.cutoffs leaves none of its words.", "Lower the first cut-off.")
        sentences, words = corpus.num_sentences, corpus.num_words
        source = f"from {counted(words, 'word')} in {counted(sentences, 'sentence')}"
        note_size(source, model, words=words, sentences=sentences)
        return model


class EstimateLm(Stage, TextOptions):
    name = "lm_text"
    gives = ("lm",)

    text: LmText
    has_ids: bool | None = setting(
        "lm.text_ids", None, "Whether each line of lm.text begins with an utterance id, which is left out."
    )

    def applies(self) -> bool:
        return self.text is not None

    def run(self, slot_phrases: SlotPhrases | None = None) -> NgramModel:
        assert self.text
        return self.model_of_text(self.text, read_corpus(self.text, self.unit, self.has_ids), slot_phrases)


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

    def run(self) -> SlotPhrases:
        slots = self.slots.items()
        lists = {name: read_slot_phrases(name, slot) for name, slot in slots if format_of(slot) == "phrases"}
        if not lists:
            raise ConfigError("lm.tag_slots is set, but no slot is a phrase list.", "Add +slots.NAME=FILE.")
        return {
            f"<{name}_SLOT>": Corpus.of_text(
                ["\n".join(map(phrases.text_of, range(len(phrases))))], self.unit
            )
            for name, phrases in lists.items()
        }
