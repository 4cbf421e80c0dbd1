"""Writes an n-gram model as an ARPA file."""

import math
from functools import partial
from typing import BinaryIO, NamedTuple

import numpy as np

from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.parallel import even_spans, ordered_map
from graphpipe.progress import with_progress
from graphpipe.types.arrays import Bytes, Floats, Ints, offsets_of
from graphpipe.types.ngrams import NgramModel, NgramTrie

# What ARPA files have for the logarithm of 0.
LOWEST_SCORE = -99.0
DECIMALS = 6
# Room for a sign, two digits, the point, the decimals and a separator.
NUMBER_BYTES = DECIMALS + 5
_LN_10 = math.log(10)
_TAB, _NEWLINE, _SPACE, _MINUS, _POINT, _ZERO = b"\t\n -.0"


class _Names(NamedTuple):
    text: Bytes
    offsets: Ints


def write_arpa(model: NgramModel, file: BinaryIO) -> None:
    encoded = [name.encode() for name in model.words.names]
    names = _Names(np.frombuffer(b"".join(encoded), np.uint8), offsets_of(np.array([*map(len, encoded)])))
    # Past the unigrams, a node of infinite cost is only the history of longer n-grams.
    listed = model.trie.cost < np.inf
    listed[slice(*model.nodes(1))] = True
    file.write(b"\\data\\\n")
    for order in range(1, model.order + 1):
        file.write(f"ngram {order}={np.count_nonzero(listed[slice(*model.nodes(order))])}\n".encode())
    parents = model.parents()
    for order in range(1, model.order + 1):
        file.write(f"\n\\{order}-grams:\n".encode())
        spans = with_progress(even_spans(*model.nodes(order)), f"writing {order}-grams")
        blocks = (begin + np.flatnonzero(listed[begin:end]) for begin, end in spans)
        for lines in ordered_map(partial(_lines, model.trie, parents, names, order), blocks):
            file.write(lines.data)
    file.write(b"\n\\end\\\n")


def _lines(trie: NgramTrie, parents: Ints, names: _Names, order: int, nodes: Ints) -> Bytes:
    costs, backoffs = trie.cost[nodes], trie.backoff[nodes[nodes < len(trie.backoff)]]
    words = np.empty((order, len(nodes)), np.int32)
    for place in reversed(range(order)):
        words[place] = trie.word[nodes]
        nodes = parents[nodes]
    room = (names.offsets[words + 1] - names.offsets[words]).sum() + len(nodes) * (order + 2 * NUMBER_BYTES)
    text = np.empty(room, np.uint8)
    return text[: _put_lines(words, costs, backoffs, names, text)]


@kernel
def _put_lines(words: Ints, costs: Floats, backoffs: Floats, names: _Names, text: Bytes) -> int:
    """`words` has a column for each line. `backoffs` is empty at the top order. Returns the size."""
    size = 0
    for line in range(len(costs)):
        size = _put_score(costs[line], text, size)
        for place in range(words.shape[0]):
            text[size] = _SPACE if place else _TAB
            size += 1
            word = words[place, line]
            for index in range(names.offsets[word], names.offsets[word + 1]):
                text[size] = names.text[index]
                size += 1
        if len(backoffs) and backoffs[line] != 0:
            text[size] = _TAB
            size = _put_score(backoffs[line], text, size + 1)
        text[size] = _NEWLINE
        size += 1
    return size


@subkernel
def _put_score(cost: float, text: Bytes, at: int) -> int:
    """Write the cost as a log10 score, and return the place after it."""
    score = min(max(-float(cost) / _LN_10, LOWEST_SCORE), -LOWEST_SCORE)
    digits = int(abs(score) * 10**DECIMALS + 0.5)
    if score < 0 and digits:
        text[at] = _MINUS
        at += 1
    point = at + (2 if digits >= 10 ** (DECIMALS + 1) else 1)
    text[point] = _POINT
    for place in range(point + DECIMALS, at - 1, -1):
        if place != point:
            text[place] = _ZERO + digits % 10
            digits //= 10
    return point + DECIMALS + 1
