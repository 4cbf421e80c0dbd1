"""A list of phrases as a slot's grammar."""

import numpy as np

from graphpipe.formats.phrases import PhraseList
from graphpipe.types.arrays import Ints
from graphpipe.types.fst import NOT_FINAL, Fst, make_arcs


def phrase_chains(phrases: PhraseList) -> Fst:
    """A chain of arcs for each phrase, from state 0 to state 1. Word w of the list has the label w + 1."""
    firsts, lasts, size = phrases.offsets[:-1], phrases.offsets[1:] - 1, len(phrases.word_ids)
    sources, targets, costs = np.arange(size) + 1, np.arange(size) + 2, np.zeros(size)
    with np.errstate(divide="ignore"):
        sources[firsts], targets[lasts], costs[firsts] = (
            0,
            1,
            -np.log(np.nan_to_num(phrases.weights, nan=1.0)),
        )
    arcs = make_arcs(phrases.word_ids + 1, phrases.word_ids + 1, costs, targets)
    return Fst.from_arcs(sources, arcs, np.where(np.arange(size + 2) == 1, 0, NOT_FINAL))


def unspelled_entries(phrases: PhraseList, lacking: Ints) -> list[tuple[str, str]]:
    """Each phrase that holds one of these words of the list, and those words."""
    if not len(lacking):
        return []
    is_dropped = np.logical_or.reduceat(np.isin(phrases.word_ids, lacking), phrases.offsets[:-1])
    texts = dict.fromkeys(map(phrases.text_of, np.flatnonzero(is_dropped).tolist()))
    unspelled = {phrases.words.names[word] for word in lacking.tolist()}
    return [(text, " ".join(word for word in text.split(" ") if word in unspelled)) for text in texts]
