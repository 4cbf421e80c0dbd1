"""A prefix tree for each state of G.

An arc inside a tree costs the log-sum of the entries below it, less that of its source: the look-ahead
that determinizing in the log semiring gives. The arc that leaves one entry has its word and its residual
weight. A word's last token is always such an arc, so homophones and prefixes need no disambiguation.

A hotword can gain more than a decoder's beam. Paid at its first token, that would prune the words that were
really said. So it stays in the tree to its end, and is paid a little with each token.
"""

import math
from typing import NamedTuple

import numpy as np

from graphpipe.kernels.arcs import set_arc
from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.kernels.prefetch import AHEAD, prefetch
from graphpipe.types.arrays import Ints, Records
from graphpipe.types.fst import EPSILON, NOT_FINAL, Fst

from .entries import ARC_BITS, FIELD_MASK, NO_SUFFIX, RANK_BITS, Dictionary, sorted_entries

INSIDE_TREE = -2
# Keeps sums of probabilities finite and above zero. Look-ahead cancels out, so no path's cost changes.
_LOOK_AHEAD_LIMIT = 600.0
_LARGE_GAIN, _GAIN_A_TOKEN = 4.0, 1.0
# `position` is that of the entry's next token in the dictionary, and `last` that of its last.
_ENTRY_FIELDS = [("mass", "f8"), ("cost", "f4"), ("word", "i4"), ("target", "i4")]
_ENTRY = np.dtype((np.record, [*_ENTRY_FIELDS, ("position", "i4"), ("last", "i4")]), align=True)
_NODE = np.dtype((np.record, [("begin", "i4"), ("end", "i4"), ("depth", "i8"), ("potential", "f8")]))


class Trees(NamedTuple):
    """The trees of a block of G's states, each a root followed by its other nodes."""

    fst: Fst
    roots: Ints
    # By arc: INSIDE_TREE if its target is a node of `fst`. Otherwise the target is a state of G, to be
    # reached through this suffix, which may be NO_SUFFIX.
    suffix: Ints


def grow_trees(block: Fst, dictionary: Dictionary) -> tuple[Trees, int]:
    """The trees, and a bound on the number of tokens that they leave unspelled."""
    keys, tokens = sorted_entries(block, dictionary)
    # Each arc of a tree spells a token of some entry, and one that leads to a node does so for at least two,
    # or for one with a large gain.
    inner_nodes = tokens if block.arcs["cost"].min(initial=0) < -_LARGE_GAIN else tokens // 2
    max_nodes, max_arcs = block.num_states + inner_nodes, block.num_arcs + tokens
    trees = Trees(
        Fst.with_room(max_nodes, max_arcs), np.empty(block.num_states, np.int32), np.empty(max_arcs, np.int32)
    )
    scratch = np.empty(len(keys), _ENTRY), np.empty(inner_nodes + 1, _NODE)
    num_nodes = _grow(block, dictionary, keys, *scratch, trees)
    return trees._replace(fst=trees.fst.filled(num_nodes)), tokens


@kernel
def _grow(
    block: Fst, dictionary: Dictionary, keys: Ints, entries: Records, queue: Records, trees: Trees
) -> int:
    root = size = first_key = 0
    for state in range(len(block.finals)):
        num_entries = _unpack_entries(block, state, dictionary, keys, first_key, entries)
        first_key += num_entries
        size = _copy_epsilons(block, state, trees, size)
        queue[0].begin, queue[0].end, queue[0].depth, queue[0].potential = 0, num_entries, 0, 0.0
        node, queued = 0, 1
        while node < queued:
            size, queued = _branch(dictionary, entries, queue, node, queued, root, trees, size)
            trees.fst.finals[root + node] = block.finals[state] if node == 0 else NOT_FINAL
            trees.fst.offsets[root + node + 1] = size
            node += 1
        trees.roots[state] = root
        root += queued
    return root


@subkernel
def _unpack_entries(
    block: Fst, state: int, dictionary: Dictionary, keys: Ints, first: int, entries: Records
) -> int:
    count = 0
    while (
        first + count < len(keys) and keys[first + count] >> (RANK_BITS + ARC_BITS) < block.offsets[state + 1]
    ):
        _prefetch_spellings(dictionary, keys, first + count)
        key, entry = keys[first + count], entries[count]
        arc, rank = block.arcs[block.offsets[state] + (key & FIELD_MASK)], key >> ARC_BITS & FIELD_MASK
        cost = arc.cost + dictionary.spellings.cost[rank]
        entry.cost, entry.word, entry.target = cost, arc.olabel, arc.target
        entry.mass = math.exp(-cost if abs(cost) < _LOOK_AHEAD_LIMIT else -_LOOK_AHEAD_LIMIT)
        entry.position = dictionary.spellings.offsets[rank]
        entry.last = dictionary.spellings.offsets[rank + 1] - 1
        count += 1
    return count


@subkernel
def _prefetch_spellings(dictionary: Dictionary, keys: Ints, index: int) -> None:
    if index + 2 * AHEAD < len(keys):
        rank = keys[index + 2 * AHEAD] >> ARC_BITS & FIELD_MASK
        prefetch(dictionary.spellings.offsets, rank)
        prefetch(dictionary.spellings.cost, rank)
        position = dictionary.spellings.offsets[keys[index + AHEAD] >> ARC_BITS & FIELD_MASK]
        prefetch(dictionary.spellings.labels, position)
        prefetch(dictionary.suffix_at, position)


@subkernel
def _copy_epsilons(block: Fst, state: int, trees: Trees, size: int) -> int:
    for index in range(block.offsets[state], block.offsets[state + 1]):
        if block.arcs[index].ilabel == EPSILON:
            trees.fst.arcs[size], trees.suffix[size] = block.arcs[index], NO_SUFFIX
            size += 1
    return size


@subkernel
def _branch(
    dictionary: Dictionary,
    entries: Records,
    queue: Records,
    node: int,
    queued: int,
    root: int,
    trees: Trees,
    size: int,
) -> tuple[int, int]:
    """Write a node's arcs and queue its children."""
    labels = dictionary.spellings.labels
    begin, potential = queue[node].begin, queue[node].potential
    while begin < queue[node].end:
        entry = entries[begin]
        token, goes_on = labels[entry.position], entry.position < entry.last
        end, mass = begin + 1, entry.mass
        # Those that end on this token sort first, so all that follow one that goes on do so too.
        while goes_on and end < queue[node].end and labels[entries[end].position] == token:
            mass += entries[end].mass
            entries[end].position += 1
            end += 1
        entry.position += 1
        if end == begin + 1 and not (goes_on and entry.cost < -_LARGE_GAIN):
            set_arc(trees.fst.arcs, size, token, entry.word, entry.cost - potential, entry.target)
            trees.suffix[size] = dictionary.suffix_at[entry.position] if goes_on else NO_SUFFIX
        else:
            child = queue[queued]
            child.begin, child.end, child.depth = begin, end, queue[node].depth + 1
            child.potential = -math.log(mass)
            if child.potential < -_LARGE_GAIN:
                child.potential = max(child.potential, -_GAIN_A_TOKEN * child.depth)
            set_arc(trees.fst.arcs, size, token, EPSILON, child.potential - potential, root + queued)
            trees.suffix[size] = INSIDE_TREE
            queued += 1
        begin, size = end, size + 1
    return size, queued
