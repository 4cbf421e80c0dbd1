"""A request's hotwords, as an automaton that runs beside the network.

The words of a hypothesis move an Aho-Corasick automaton, which pays a phrase's boost when it is complete.
A rare word would be pruned long before that. So a prefix tree of the phrases' tokens tells, inside a word,
what it stands to gain.
"""

from typing import NamedTuple

import numpy as np

from graphpipe.compile.ranking import dictionary_order
from graphpipe.grammar.hotwords.trie import ROOT, Hotwords, PhraseTrie, build_trie
from graphpipe.kernels.jit import subkernel
from graphpipe.types.arrays import Floats, Ints, Records, row_of_items
from graphpipe.types.lexicon import Spellings

from .prefix_tree import NO_NODE, child_of, prefix_tree


class Bias(NamedTuple):
    phrases: PhraseTrie
    # Its first level stands for the nodes of `phrases`. Below each are the tokens of its next words.
    tree: Records
    gains: Floats  # by node of `tree`: the most that a word below it is due
    first_nodes: Ints  # by node of `phrases`: its node in `tree`, or NO_NODE


def build_bias(hotwords: Hotwords, spellings: Spellings, word_ids: Ints) -> Bias:
    """`hotwords` and `spellings` number their words from 0. `word_ids` ascends, and has the search's ids."""
    phrases = build_trie(hotwords)
    parents = row_of_items(phrases.first_child)
    rows = spellings.of_words(phrases.word[1:], hotwords.num_words)
    rows = rows._replace(
        offsets=rows.offsets + np.arange(len(rows.offsets)),
        labels=np.insert(rows.labels, rows.offsets[:-1], parents[rows.word]),
    )
    rows = rows.take(dictionary_order(rows))
    tree, node_of_label = prefix_tree(rows.offsets, rows.labels)

    due = phrases.advance + phrases.gain.clip(0)
    gains = np.zeros(len(tree), np.float32)
    np.maximum.at(gains, node_of_label, np.repeat(due[1:][rows.word], np.diff(rows.offsets)))
    first_nodes = np.full(len(phrases.word), NO_NODE, np.int32)
    first_nodes[rows.labels[rows.offsets[:-1]]] = node_of_label[rows.offsets[:-1]]
    phrases.word[1:] = word_ids[phrases.word[1:]]
    return Bias(phrases, tree, gains, first_nodes)


@subkernel
def after_token(bias: Bias, node: int, label: int) -> int:
    return NO_NODE if node == NO_NODE else child_of(bias.tree, node, label)


@subkernel
def gain_ahead(bias: Bias, node: int) -> float:
    return 0.0 if node == NO_NODE else bias.gains[node]


@subkernel
def continuing_node(bias: Bias, match: int) -> int:
    """Where the tokens of the next word are looked up, for the phrases that have begun."""
    return NO_NODE if match == ROOT else bias.first_nodes[match]
