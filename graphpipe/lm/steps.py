"""The steps from users' files to the final LM, and what each says in the summary."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from graphpipe.errors import ConfigError, InputError
from graphpipe.letter_case import in_case_of
from graphpipe.notes import note, warn
from graphpipe.types.fst import WordGraph
from graphpipe.types.ngrams import NgramModel
from graphpipe.types.symbols import Symbols
from graphpipe.units import counted

from .corpus import FIRST_WORD, Corpus, Unit
from .kneser_ney import estimate
from .tagging import SlotPhrases, note_tags, tag_corpus


def ngrams_for(user: str, lm: NgramModel | WordGraph) -> NgramModel:
    if isinstance(lm, WordGraph):
        raise ConfigError(
            f"{user} works on n-grams, but the LM is a graph (lm.fst or lm.grammar).",
            "Give the LM as lm.arpa or lm.text. A grammar can be an entry of lm.mix.",
        )
    return lm


def name_of_unit(unit: Unit | None) -> str:
    return {"char": "character", "token": "token", "nemo": "token"}.get(unit or "", "word")


def model_of_text(
    path: Path,
    corpus: Corpus,
    order: int,
    cutoffs: Sequence[int],
    slots: SlotPhrases | None,
    unit: Unit | None,
) -> NgramModel:
    if slots:
        corpus = tag_corpus(corpus, slots)
        note_tags(corpus, slots)
    model = estimate(corpus, order, cutoffs)
    if len(model.words) == FIRST_WORD < len(corpus.words):
        raise InputError(path, None, "lm.cutoffs leaves none of its words.", "Lower the first cut-off.")
    sentences, words = corpus.num_sentences, corpus.num_words
    source = f"from {counted(words, name_of_unit(unit))} in {counted(sentences, 'sentence')}"
    note_size(source, model, words=words, sentences=sentences)
    return model


def corpus_in_case_of(main: NgramModel, corpus: Corpus) -> Corpus:
    if (names := in_case_of(main.words, corpus.words.names)) is corpus.words.names:
        return corpus
    warn("lm", "the text is read in the letter case of the main LM")
    return Corpus.renumbered(names, corpus.ids)


def model_in_case_of(main: NgramModel, model: NgramModel) -> NgramModel:
    names = in_case_of(main.words, model.words.names)
    # Words that differ only in case were kept apart on purpose.
    if names is model.words.names or len(set(names)) < len(names):
        return model
    warn("lm", "this LM is read in the letter case of the main one")
    return replace(model, words=Symbols(tuple(names)))


def note_size(what: str, model: NgramModel, **figures: Any) -> None:
    sizes = " + ".join(f"{count:,}" for count in model.counts)
    text = f"{what}: {model.order}-gram with {sizes} n-grams"
    note("lm", text, order=model.order, ngrams=model.counts, **figures)
