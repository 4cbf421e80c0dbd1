"""Puts slot tags in place of the slots' phrases in a text."""

from collections.abc import Mapping

import numpy as np

from graphpipe.kernels.jit import kernel
from graphpipe.kernels.pair_table import PairTable, find_pair, number_pair
from graphpipe.letter_case import fold_to_match
from graphpipe.notes import note
from graphpipe.types.arrays import Ints
from graphpipe.types.symbols import MISSING, Symbols

from .corpus import END, START, Corpus

# By tag: the slot's phrases, each as a sentence.
SlotPhrases = Mapping[str, Corpus]


def tag_corpus(corpus: Corpus, slots: SlotPhrases | None) -> Corpus:
    """From left to right the longest phrase wins, and then the first slot. Letter case is ignored."""
    if not slots:
        return corpus
    fold = fold_to_match((name for text in slots.values() for name in text.words.names), corpus.words.names)
    folded = Symbols(()).extended(map(fold, corpus.words.names))

    def folded_ids(text: Corpus) -> Ints:
        return folded.lookup(map(fold, text.words.names))[text.ids]

    # A trie of the phrases: the pair (node, word) numbered n leads to node n + 1.
    room = sum(len(phrases.ids) for phrases in slots.values())
    trie, tag_at = PairTable.empty(room), np.full(room + 1, MISSING, np.int32)
    for index, phrases in enumerate(slots.values()):
        _add_phrases(folded_ids(phrases), len(corpus.words) + index, trie, tag_at)
    ids = corpus.ids.copy()
    size = _replace_phrases(folded_ids(corpus), trie, tag_at, ids)
    return Corpus.renumbered([*corpus.words.names, *slots], ids[:size])


def note_tags(corpus: Corpus, slots: SlotPhrases) -> None:
    counts = {tag: int(np.count_nonzero(corpus.ids == corpus.words.lookup([tag])[0])) for tag in slots}
    note("lm", "tags in the text: " + ", ".join(f"{n:,} {tag}" for tag, n in counts.items()), tags=counts)


@kernel
def _add_phrases(phrases: Ints, tag: int, trie: PairTable, tag_at: Ints) -> None:
    node = 0
    for word in phrases:
        if word == START:
            node = 0
        elif word == MISSING or node == MISSING:
            node = MISSING
        elif word != END:
            node = number_pair(trie, node, word) + 1
        elif tag_at[node] == MISSING:
            tag_at[node] = tag


@kernel
def _replace_phrases(folded: Ints, trie: PairTable, tag_at: Ints, ids: Ints) -> int:
    """Rewrite `ids` in place, and return their new number. No phrase holds END, so none runs past it."""
    size = place = 0
    while place < len(ids):
        word, end = ids[place], place + 1
        node = find_pair(trie, 0, folded[place]) + 1
        while node:
            place += 1
            if tag_at[node] != MISSING:
                word, end = tag_at[node], place
            node = find_pair(trie, node, folded[place]) + 1
        ids[size] = word
        size, place = size + 1, end
    return size
