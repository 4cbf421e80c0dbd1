"""Hotwords gain on the words of G in any letter case. Else they would draw speech out of a slot."""

import numpy as np

from graphpipe.letter_case import fold_to_match
from graphpipe.types.arrays import Ints
from graphpipe.types.fst import Fst
from graphpipe.types.symbols import Symbols

from .boost import costs_in
from .penalties import apply_hotwords
from .trie import Hotwords


def apply_in_any_case(
    G: Fst, words: Symbols, backoff_state: int | None, hotwords: Hotwords
) -> tuple[Fst, Ints]:
    """As `apply_hotwords`. Each arc keeps its own word."""
    read_as = _read_as(G, words, hotwords)
    # An LM that has both `US` and `us` tells them apart.
    is_in_lm = np.isfinite(costs_in(G, backoff_state, len(words)).in_lm)
    read_as = np.where(is_in_lm & is_in_lm[read_as], np.arange(len(words), dtype=np.int32), read_as)
    recased = np.flatnonzero((read_as != np.arange(len(words)))[G.arcs["ilabel"]])
    hotwords = hotwords._replace(words=read_as[hotwords.words])
    if not len(recased):
        return apply_hotwords(G, backoff_state, hotwords)
    # An arc's copies keep its output label, so a label past the words tells which arc they came from.
    originals, arcs = G.arcs[recased], G.arcs.copy()
    arcs["ilabel"][recased] = read_as[originals["ilabel"]]
    arcs["olabel"][recased] = len(words) + np.arange(len(recased))
    boosted, origins = apply_hotwords(G._replace(arcs=arcs), backoff_state, hotwords)
    copies = np.flatnonzero(boosted.arcs["olabel"] >= len(words))
    originals = originals[boosted.arcs["olabel"][copies] - len(words)]
    for side in ("ilabel", "olabel"):
        boosted.arcs[side][copies] = originals[side]
    return boosted, origins


def _read_as(G: Fst, words: Symbols, hotwords: Hotwords) -> Ints:
    """For each word of G, the word of a hotword that differs from it only in case, or else itself."""
    names, ids = words.names, np.unique(hotwords.words)[::-1].tolist()
    fold = fold_to_match((names[word] for word in ids), names)
    listed = {fold(names[word]): word for word in ids}
    read_as = np.arange(len(words), dtype=np.int32)
    in_use = np.flatnonzero(np.bincount(G.arcs["ilabel"])).tolist()
    read_as[in_use] = [listed.get(fold(names[word]), word) for word in in_use]
    return read_as
