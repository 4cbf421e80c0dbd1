"""The hotwords as an Aho-Corasick automaton over word ids."""

from typing import NamedTuple

import numpy as np

from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.kernels.search import find_sorted
from graphpipe.types.arrays import Flags, Floats, Ints, offsets_of
from graphpipe.types.artifact import artifact

ROOT = 0


@artifact
class Hotwords(NamedTuple):
    """Phrase i is the words `words[offsets[i]:offsets[i + 1]]` of the lexicon. One may stand twice."""

    offsets: Ints
    words: Ints
    boosts: Floats
    num_words: int  # of the lexicon


class PhraseTrie(NamedTuple):
    """Each node is the beginning of a phrase. Nodes are sorted by length, then parent, then word."""

    first_child: Ints  # node n has the children first_child[n]:first_child[n + 1]
    word: Ints
    is_phrase: Flags
    suffix: Ints  # the node of the longest proper suffix
    gain: Floats  # the boosts of all phrases that end with the node's last word
    advance: Floats  # paid ahead of the phrases below the node, so that they stay in a decoder's beam


def build_trie(hotwords: Hotwords) -> PhraseTrie:
    """A phrase that stands twice gets the higher of its boosts."""
    lengths = np.diff(hotwords.offsets)
    node_of_phrase = np.zeros(len(lengths), np.int64)
    advance = np.zeros(len(hotwords.words) + 1, np.float32)
    levels = [np.zeros(1, np.int64)]
    num_nodes = 1
    unfinished = np.arange(len(lengths))
    while len(unfinished):
        depth = len(levels)
        keys = node_of_phrase[unfinished] << 32 | hotwords.words[hotwords.offsets[unfinished] + depth - 1]
        level, places = np.unique(keys, return_inverse=True)
        node_of_phrase[unfinished] = num_nodes + places
        levels.append(level)
        num_nodes += len(level)
        unfinished = unfinished[lengths[unfinished] > depth]
        shares = hotwords.boosts[unfinished] * depth / lengths[unfinished]
        np.maximum.at(advance, node_of_phrase[unfinished], shares.astype(np.float32))

    keys = np.concatenate(levels)
    trie = PhraseTrie(
        first_child=1 + offsets_of(np.bincount(keys[1:] >> 32, minlength=num_nodes)),
        word=keys.astype(np.int32),
        is_phrase=np.bincount(node_of_phrase, minlength=num_nodes) > 0,
        suffix=np.zeros(num_nodes, np.int32),
        gain=np.zeros(num_nodes, np.float32),
        advance=advance[:num_nodes],
    )
    trie.gain[node_of_phrase] = -np.inf
    np.maximum.at(trie.gain, node_of_phrase, hotwords.boosts)
    _link_suffixes(trie)
    return trie


@subkernel
def after_word(trie: PhraseTrie, node: int, word: int) -> int:
    """The longest beginning of a phrase that the node's words and this one end with."""
    while True:
        child = find_sorted(trie.word, trie.first_child[node], trie.first_child[node + 1], word)
        if child >= 0 or node == ROOT:
            return max(child, ROOT)
        node = trie.suffix[node]


@kernel
def _link_suffixes(trie: PhraseTrie) -> None:
    for parent in range(1, len(trie.word)):
        for node in range(trie.first_child[parent], trie.first_child[parent + 1]):
            trie.suffix[node] = after_word(trie, trie.suffix[parent], trie.word[node])
            trie.gain[node] += trie.gain[trie.suffix[node]]
