"""A list of phrases as a slot's grammar."""

from itertools import pairwise

import numpy as np

from graphpipe.formats.phrases import PhraseList
from graphpipe.types.arrays import Ints
from graphpipe.types.fst import EPSILON, NOT_FINAL, Fst, WordGraph, make_arcs
from graphpipe.types.symbols import EPSILON_NAME, Symbols
from graphpipe.types.written import written_labels


def phrase_chains(phrases: PhraseList, written: bool) -> WordGraph:
    """A chain of arcs for each phrase, from state 0 to state 1. Word w of the list has the label w + 1.

    Written forms have labels after those, even where they are the same words: they keep their case.
    """
    firsts, lasts, size = phrases.offsets[:-1], phrases.offsets[1:] - 1, len(phrases.word_ids)
    sources, targets, costs = np.arange(size) + 1, np.arange(size) + 2, np.zeros(size)
    with np.errstate(divide="ignore"):
        sources[firsts], targets[lasts], costs[firsts] = (
            0,
            1,
            -np.log(np.nan_to_num(phrases.weights, nan=1.0)),
        )
    arcs = make_arcs(phrases.word_ids + 1, phrases.word_ids + 1, costs, targets)
    outputs, labels = {EPSILON_NAME: EPSILON}, arcs["olabel"]
    for form, (first, end) in zip(
        phrases.written if written else (), pairwise(phrases.offsets), strict=False
    ):
        if form:
            names = written_labels(form, end - first)
            labels[first:end] = [
                outputs.setdefault(name, len(phrases.words) + len(outputs)) for name in names
            ]
    fst = Fst.from_arcs(sources, arcs, np.where(np.arange(size + 2) == 1, 0, NOT_FINAL))
    return WordGraph(fst, Symbols((EPSILON_NAME, *phrases.words.names, *list(outputs)[1:])))


def unspelled_entries(phrases: PhraseList, lacking: Ints) -> list[tuple[str, str]]:
    """Each phrase that holds one of these words of the list, and those words."""
    if not len(lacking):
        return []
    is_dropped = np.logical_or.reduceat(np.isin(phrases.word_ids, lacking), phrases.offsets[:-1])
    texts = dict.fromkeys(map(phrases.text_of, np.flatnonzero(is_dropped).tolist()))
    unspelled = {phrases.words.names[word] for word in lacking.tolist()}
    return [(text, " ".join(word for word in text.split(" ") if word in unspelled)) for text in texts]
