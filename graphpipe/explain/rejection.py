"""Why the graph has no path for a sentence."""

import string
from dataclasses import dataclass

import numpy as np

from graphpipe.errors import did_you_mean
from graphpipe.letter_case import fold
from graphpipe.lm.corpus import UNKNOWN_WORDS
from graphpipe.notes import EXAMPLES_SHOWN, examples
from graphpipe.types.arrays import gather_rows
from graphpipe.types.fst import EPSILON

from .built import BuiltGrammar
from .lists import open_slots
from .sentence import Matcher, Sentence
from .walk import DeadEnd

_PUNCTUATION = string.punctuation + "，。！？、；：“”‘’"


@dataclass(frozen=True)
class Rejection:
    text: str
    is_vocabulary: bool  # otherwise the word is known, and the LM does not allow it here


def reject(built: BuiltGrammar, sentence: Sentence, end: DeadEnd) -> Rejection:
    rejection = _rejection(built, sentence, end)
    hints = [
        f"\nThe run-time slot {name} can come here, if a request's list has the phrase. "
        f"In a sentence, <{name}> stands for any."
        for name in open_slots(built, end)
    ]
    return Rejection(rejection.text + "".join(hints), rejection.is_vocabulary)


def _rejection(built: BuiltGrammar, sentence: Sentence, end: DeadEnd) -> Rejection:
    if end.place == len(sentence.text):
        return Rejection(f"The sentence cannot end here. {_next_words(built, end)}", False)
    begin, stop = sentence.word_span(end.place)
    word, before = sentence.text[begin:stop].lstrip(" "), sentence.text[:begin].lstrip(" ")
    where = f"after [{before}]" if before else "at the start"
    labels = Matcher(built.lexicon.words, any_case=True).labels(word)
    if any(_is_on_an_arc(built, label) for label in labels):
        return Rejection(
            f"[{word}] is in the vocabulary, but cannot come {where}. {_next_words(built, end)}", False
        )
    return Rejection(f"[{word}], {where}, {_why_unknown(built, word)}", True)


def _is_on_an_arc(built: BuiltGrammar, label: int) -> bool:
    arcs = built.G.arcs
    has_label = (arcs["ilabel"] == label) | (arcs["olabel"] == label)
    return bool(np.isfinite(built.spelling_costs[arcs["ilabel"][has_label]]).any())


def _why_unknown(built: BuiltGrammar, word: str) -> str:
    if word in built.tags:
        return "is the tag of a slot. Write one of the slot's phrases in its place."
    if built.lexicon.of_tokens:
        return "cannot be made of the LM's tokens. Write it as it is spoken, in the model's letters."
    can_be_spelled = len(built.speller.spell([word]).word) > 0
    if word.casefold() in UNKNOWN_WORDS:
        return "stands for any word that the LM lacks. Write the word, and set open_vocabulary=true."
    if not can_be_spelled and fold(word) in map(fold, built.lm.words.names):
        return "is in the LM, but has no spelling in the model's tokens. Add it to lang.lexicon."
    if built.has_open_vocabulary:
        return (
            "is not in the vocabulary, and the open vocabulary cannot spell it there in the model's tokens."
        )
    if (bare := word.strip(_PUNCTUATION)) != word and (not bare or bare in built.lexicon.words):
        return "is not in the vocabulary. Leave out the punctuation."
    similar = [name for name in built.names if name[:1] == word[:1] and abs(len(name) - len(word)) <= 2]
    if can_be_spelled:
        cause = "has a spelling, but is not in the LM. Add it to the LM, a slot or hotwords.file"
    else:
        cause = "is not in the LM and has no spelling. Add it to the LM and to lang.lexicon"
    return f"{cause}, or set open_vocabulary=true. {did_you_mean(word, set(similar) - {word})}".rstrip()


def _next_words(built: BuiltGrammar, end: DeadEnd) -> str:
    arcs = built.G.arcs.take(gather_rows(built.G.offsets, end.states)[1])
    arcs = arcs[(arcs["ilabel"] != EPSILON) & np.isfinite(built.spelling_costs[arcs["ilabel"]])]
    labels = dict.fromkeys(arcs["ilabel"][np.argsort(arcs["cost"], kind="stable")].tolist())
    names = [built.names[label] for label in labels if label != built.lexicon.silence]
    return f"The graph expects: {examples(names[: EXAMPLES_SHOWN + 1])}" if names else "No word can follow."
