"""Kernels that follow the phrases through G.

A copy is a pair of a state of G and a node of the trie: it is that state, partway through a phrase. It has
only the state's epsilons and the arcs that go on with a phrase, and no way out but to finish one. Back-offs
stay epsilons, so each n-gram is copied only for the phrases that it overlaps.

Most states are entered by one word only. Such a state is its own copy for that word's node, so the many
arcs of a common first word need no copies.
"""

from typing import NamedTuple

import numpy as np

from graphpipe.kernels.arcs import set_arc
from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.kernels.pair_table import PairTable, number_pair
from graphpipe.kernels.search import lower_bound
from graphpipe.types.arrays import Flags, Floats, Ints, Records
from graphpipe.types.fst import EPSILON, Fst

from .trie import ROOT, PhraseTrie


class Inputs(NamedTuple):
    G: Fst  # sorted by ilabel
    labels: Ints  # the ilabel of each arc
    trie: PhraseTrie
    first_node: Ints  # for each word, the node that is this word alone, or ROOT
    last_word: Ints  # for each state, the word that every path reads last, or SEVERAL_WORDS
    has_loops: Flags  # the states at which a phrase may use any word, on a self-loop
    loop_cost: Floats  # for each word, the cost of that loop; infinite where G's own arcs serve


class Additions(NamedTuple):
    """Copy n is state `G.num_states + n`. `size[0]` passes the room in `arcs` if that is too small."""

    copies: PairTable
    sources: Ints
    arcs: Records
    size: Ints
    gains: Floats  # for each arc of G, what it gains where it stands


@kernel
def follow_phrases(inputs: Inputs, added: Additions) -> None:
    num_states = len(inputs.last_word)
    for state in range(num_states):
        _begin_phrases(inputs, added, state)
    source = 0
    while source < num_states + added.copies.size[0] and added.size[0] <= len(added.arcs):
        if source < num_states:
            state, node = source, inputs.first_node[max(inputs.last_word[source], EPSILON)]
        else:
            copy = source - num_states
            state, node = added.copies.pairs[copy, 0], added.copies.pairs[copy, 1]
        if node != ROOT and _has_children(inputs.trie, node):
            _continue_phrases(inputs, added, source, state, node)
        source += 1


@subkernel
def _begin_phrases(inputs: Inputs, added: Additions, state: int) -> None:
    for index in range(inputs.G.offsets[state], inputs.G.offsets[state + 1]):
        arc = inputs.G.arcs[index]
        node = inputs.first_node[arc.ilabel]
        if node != ROOT:
            added.gains[index] = inputs.trie.gain[node]
            if _needs_copy(inputs, arc.target, node):
                cost = arc.cost - inputs.trie.gain[node]
                _add_arc(inputs, added, state, arc.ilabel, arc.olabel, cost, arc.target, node)
    if inputs.has_loops[state]:
        _add_loops(inputs, added, state, state, ROOT)


@subkernel
def _continue_phrases(inputs: Inputs, added: Additions, source: int, state: int, node: int) -> None:
    trie, labels = inputs.trie, inputs.labels
    is_copy = source != state
    advance = trie.advance[node] if is_copy else np.float32(0)
    index, end = inputs.G.offsets[state], inputs.G.offsets[state + 1]
    while index < end and labels[index] == EPSILON:
        arc = inputs.G.arcs[index]
        if is_copy or _needs_copy(inputs, arc.target, node):
            _add_arc(inputs, added, source, EPSILON, arc.olabel, arc.cost + advance, arc.target, node)
        index += 1

    # Both lists are sorted and either may be long, so each skips ahead to the other's word.
    child, last_child = trie.first_child[node], trie.first_child[node + 1]
    while index < end and child < last_child:
        if labels[index] < trie.word[child]:
            index = lower_bound(labels, index, end, trie.word[child])
        elif labels[index] > trie.word[child]:
            child = lower_bound(trie.word, child, last_child, labels[index])
        else:
            arc = inputs.G.arcs[index]
            in_place = trie.is_phrase[child] and not is_copy
            if in_place:
                added.gains[index] = trie.gain[child]
            _add_word(inputs, added, source, arc.olabel, arc.cost + advance, arc.target, child, in_place)
            index += 1
    if inputs.has_loops[state]:
        _add_loops(inputs, added, source, state, node)


@subkernel
def _add_loops(inputs: Inputs, added: Additions, source: int, state: int, node: int) -> None:
    trie = inputs.trie
    for child in range(trie.first_child[node], trie.first_child[node + 1]):
        cost = inputs.loop_cost[trie.word[child]] + trie.advance[node]
        if cost < np.inf:
            _add_word(inputs, added, source, trie.word[child], cost, state, child, False)


@subkernel
def _add_word(
    inputs: Inputs,
    added: Additions,
    source: int,
    olabel: int,
    cost: float,
    target: int,
    node: int,
    in_place: bool,
) -> None:
    """Read the node's last word. Where that ends a phrase, any phrase that overlaps it may go on.

    `in_place` says that G's own arc has been given the gain, and so is the way out.
    """
    trie = inputs.trie
    onward = node
    while True:
        leaves_phrase = onward == ROOT and not in_place
        if leaves_phrase or (onward != ROOT and _needs_copy(inputs, target, onward)):
            _add_arc(inputs, added, source, trie.word[node], olabel, cost - trie.gain[node], target, onward)
        if onward == ROOT or not trie.is_phrase[node]:
            break
        onward = trie.suffix[onward]


@subkernel
def _has_children(trie: PhraseTrie, node: int) -> bool:
    return bool(trie.first_child[node] < trie.first_child[node + 1])


@subkernel
def _needs_copy(inputs: Inputs, state: int, node: int) -> bool:
    is_own_copy = inputs.first_node[max(inputs.last_word[state], EPSILON)] == node
    return _has_children(inputs.trie, node) and not is_own_copy


@subkernel
def _add_arc(
    inputs: Inputs,
    added: Additions,
    source: int,
    ilabel: int,
    olabel: int,
    cost: float,
    state: int,
    node: int,
) -> None:
    """An arc to the state's copy for the node, or for ROOT to the state itself."""
    index = added.size[0]
    added.size[0] += 1
    if index < len(added.arcs):
        added.sources[index] = source
        target = state if node == ROOT else len(inputs.last_word) + number_pair(added.copies, state, node)
        set_arc(added.arcs, index, ilabel, olabel, cost - inputs.trie.advance[node], target)
