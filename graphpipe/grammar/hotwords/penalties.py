"""Raises the cost of each sentence of G by the negative boosts of the hotwords in it.

A gain can lie on a path beside G's own, since the search takes the cheaper one. A penalty must have no way
round it. So G is composed with the phrases' automaton, which is deterministic: a state is a pair of a node
and a state of G. Most words lead the same way from every node. Their arcs are copied once for each state of
G, and its pairs reach them by an epsilon.
"""

import numpy as np

from graphpipe.errors import LimitError
from graphpipe.kernels.jit import kernel
from graphpipe.types.arrays import Flags, Ints, Records, gather_rows, row_of_items
from graphpipe.types.fst import EPSILON, NOT_FINAL, Fst, make_arcs

from .boost import FREE_ARCS, MAX_GROWTH, boost_hotwords
from .trie import ROOT, Hotwords, PhraseTrie, after_word, build_trie


def apply_hotwords(
    G: Fst, backoff_state: int | None, hotwords: Hotwords, adds_words: bool = True
) -> tuple[Fst, Ints]:
    """`boost_hotwords` and `penalize_hotwords`, each for the phrases that are its own."""
    favoured, penalized = split_by_sign(hotwords)
    origins: Ints = np.arange(G.num_states)
    if len(favoured.boosts):
        G, origins = boost_hotwords(G, backoff_state, favoured, adds_words)
    if len(penalized.boosts):
        G, copied = penalize_hotwords(G, penalized)
        origins = origins[copied]
    return G, origins


def split_by_sign(hotwords: Hotwords) -> tuple[Hotwords, Hotwords]:
    """Those to favour and those to penalize. A phrase that stands twice has the higher of its boosts."""
    is_favoured = hotwords.boosts >= 0
    is_penalized = ~is_favoured
    if is_penalized.any():
        phrases = [words.tobytes() for words in np.split(hotwords.words, hotwords.offsets[1:-1])]
        favoured = {phrases[row] for row in np.flatnonzero(is_favoured).tolist()}
        is_penalized &= np.array([phrase not in favoured for phrase in phrases])
    return _chosen(hotwords, is_favoured), _chosen(hotwords, is_penalized)


def _chosen(hotwords: Hotwords, is_chosen: Flags) -> Hotwords:
    offsets, items = gather_rows(hotwords.offsets, np.flatnonzero(is_chosen))
    return Hotwords(offsets, hotwords.words[items], hotwords.boosts[is_chosen], hotwords.num_words)


def penalize_hotwords(G: Fst, hotwords: Hotwords) -> tuple[Fst, Ints]:
    """The new G, and for each of its states the state of the old one that it copies. It is not sorted."""
    trie, size = build_trie(hotwords), G.num_states
    depends_on_node = np.zeros(hotwords.num_words, bool)
    depends_on_node[trie.word[trie.first_child[1] :]] = depends_on_node[EPSILON] = True
    is_own = depends_on_node[G.arcs["ilabel"]]
    own, common = G.keeping_arcs(is_own), G.keeping_arcs(~is_own)
    # A pair is numbered node * size + state. The common arcs stand under one node more.
    first_common = len(trie.word) * size
    limit = FREE_ARCS + (1 + MAX_GROWTH) * (G.num_arcs + len(hotwords.words))

    pairs = np.arange(size, dtype=np.int64)
    steps = [_leaving(G, trie, pairs, pairs)]
    while len(new := np.setdiff1d(steps[-1][2][steps[-1][2] >= size], pairs)):
        pairs, states = np.union1d(pairs, new), new % size
        if len(pairs) + np.diff(own.offsets)[states].sum() + sum(len(step[1]) for step in steps) > limit:
            raise LimitError(
                f"The hotwords with negative boosts would give this LM more than {limit:,} arcs.",
                "Shorten the list, or give it to the Recognizer at run time.",
            )
        steps.append(_leaving_pairs(own, common, trie, new, first_common))

    sources, arcs, targets = map(np.concatenate, zip(*steps, strict=True))
    arcs["target"] = np.searchsorted(pairs, targets)
    origins = (pairs % size).astype(np.int32)
    finals = np.where(pairs < first_common, G.finals[origins], NOT_FINAL)
    return Fst.from_arcs(np.searchsorted(pairs, sources), arcs, finals), origins


def _leaving_pairs(
    own: Fst, common: Fst, trie: PhraseTrie, pairs: Ints, first_common: int
) -> tuple[Ints, Records, Ints]:
    inner, shared = pairs[pairs < first_common], pairs[pairs >= first_common]
    linked = inner[np.diff(common.offsets)[inner % own.num_states] > 0]
    links = make_arcs(EPSILON, EPSILON, 0, np.zeros(len(linked)))
    parts = [
        _leaving(own, trie, inner, inner),
        _leaving(common, trie, shared, shared - first_common),
        (linked, links, first_common + linked % own.num_states),
    ]
    sources, arcs, targets = map(np.concatenate, zip(*parts, strict=True))
    return sources, arcs, targets


def _leaving(fst: Fst, trie: PhraseTrie, sources: Ints, pairs: Ints) -> tuple[Ints, Records, Ints]:
    """For each arc of these pairs, its source, the arc with its penalty, and the pair that it leads to."""
    offsets, places = gather_rows(fst.offsets, pairs % fst.num_states)
    rows, arcs = row_of_items(offsets), fst.arcs.take(places)
    nodes = pairs[rows] // fst.num_states
    _read_words(trie, nodes, arcs)
    return sources[rows], arcs, nodes * fst.num_states + arcs["target"]


@kernel
def _read_words(trie: PhraseTrie, nodes: Ints, arcs: Records) -> None:
    for index in range(len(arcs)):
        if arcs[index].ilabel != EPSILON:
            node = after_word(trie, nodes[index], arcs[index].ilabel)
            arcs[index].cost -= trie.gain[node]
            while node != ROOT and trie.first_child[node] == trie.first_child[node + 1]:
                node = trie.suffix[node]
            nodes[index] = node
