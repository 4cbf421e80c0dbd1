"""Draws sentences from an ARPA file: python draw_text.py LM.arpa WORDS SEED OUT.txt"""

import sys
from pathlib import Path

import numba
import numpy as np

from graphpipe.formats.arpa.read import read_arpa
from graphpipe.kernels.trie import find_child, suffix_links
from graphpipe.lm.backoff import normalized
from graphpipe.lm.scoring import Scorer, next_history
from graphpipe.types.arrays import Floats, Ints
from graphpipe.types.ngrams import MAX_ORDER, ROOT
from graphpipe.types.symbols import SENTENCE_END, SENTENCE_START

WORDS_AT_ONCE = 1 << 20


def main(arpa: Path, num_words: int, seed: int, out: Path) -> None:
    model = read_arpa(arpa)
    links = suffix_links(model)
    scorer = Scorer(normalized(model, links).trie, links)
    mass_before = np.append(0, np.cumsum(np.exp(-scorer.trie.cost, dtype=np.float64)))
    start, end = model.words.lookup([SENTENCE_START, SENTENCE_END])
    words = np.empty(num_words, np.int32)
    ends_sentence = np.zeros(num_words, bool)
    _draw_text(scorer, mass_before, start, end, seed, words, ends_sentence)
    names = np.array([[f"{name} ", f"{name}\n"] for name in model.words.names], object)
    ends_sentence[-1] = True
    with out.open("w", encoding="utf-8") as file:
        for begin in range(0, num_words, WORDS_AT_ONCE):
            block = slice(begin, begin + WORDS_AT_ONCE)
            file.write("".join(names[words[block], ends_sentence[block].astype(int)]))


@numba.njit
def _draw_text(
    scorer: Scorer, mass_before: Floats, start: int, end: int, seed: int, words: Ints, ends_sentence: Ints
) -> None:
    np.random.seed(seed)
    chain = np.empty(MAX_ORDER, np.int64)
    chain[0], size = next_history(scorer, ROOT, start), 0
    while size < len(words):
        word = _draw_word(scorer, mass_before, chain)
        if word == end:
            ends_sentence[size - 1] = True
            chain[0] = next_history(scorer, ROOT, start)
        else:
            words[size] = word
            size += 1
            chain[0] = next_history(scorer, chain[0], word)


@numba.njit
def _draw_word(scorer: Scorer, mass_before: Floats, chain: Ints) -> int:
    """After the history `chain[0]`. A word drawn by backing off is drawn again if the history lists it."""
    trie, depth = scorer.trie, 0
    while True:
        first, last = trie.first_child[chain[depth]], trie.first_child[chain[depth] + 1]
        mark = mass_before[first] + np.random.random()
        if mark >= mass_before[last]:
            if chain[depth] != ROOT:
                chain[depth + 1] = scorer.links[chain[depth]]
                depth += 1
            continue
        word = trie.word[first + np.searchsorted(mass_before[first + 1 : last], mark, side="right")]
        while depth and find_child(trie, chain[depth - 1], word) < 0:
            depth -= 1
        if not depth:
            return word


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), Path(sys.argv[4]))
