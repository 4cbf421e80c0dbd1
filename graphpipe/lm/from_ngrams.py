"""Turns n-grams into a back-off graph, with a state for each history that has a word of its own."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from graphpipe.kernels.arcs import set_arc
from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.kernels.prefetch import AHEAD, prefetch
from graphpipe.kernels.trie import suffix_links
from graphpipe.notes import warn
from graphpipe.parallel import ordered_map, row_spans
from graphpipe.types.arrays import Floats, Ints, offsets_of
from graphpipe.types.fst import EPSILON, NOT_FINAL, Fst, join_blocks
from graphpipe.types.ngrams import ROOT, NgramModel, NgramTrie
from graphpipe.types.symbols import MISSING, SENTENCE_END, SENTENCE_START, Symbols
from graphpipe.units import counted

START_STATE, UNIGRAM_STATE = 0, 1
_UNSPOKEN_WORDS = ("<unk>", "<spoken_noise>")
# Why an n-gram is left out. The highest reason among its words is the one that counts.
_KEPT, _UNSPELLED, _UNKNOWN = range(3)


class Histories(NamedTuple):
    """How the n-grams of a model map to the states of its graph."""

    labels: Ints  # by word: its label, or EPSILON for one that gets no arc
    sentence_end: int  # the word that ends sentences
    links: Ints  # by node: its longest proper suffix
    left_out: Ints  # by node: why, or _KEPT
    # By node below the top order: the state that stands for it, and the back-offs paid on the way there.
    landing: Ints
    landing_cost: Floats
    nodes: Ints  # by state: its history


def ngrams_to_fst(model: NgramModel, words: Symbols) -> Fst:
    """Labels are ids in `words`, and n-grams with any other word are left out. Back-offs are epsilon arcs."""
    histories = plan_histories(model, words)
    # Under a unigram model the start's history is past the end of first_child, and has no children.
    first_child = partial(model.trie.first_child.take, mode="clip")
    room = offsets_of(first_child(histories.nodes + 1) - first_child(histories.nodes) + 1)

    def build(span: tuple[int, int]) -> Fst:
        block = Fst.with_room(span[1] - span[0], int(room[span[1]] - room[span[0]]))
        _write_states(span[0], model.trie, histories, block)
        return block.filled(block.num_states)

    fst = join_blocks(ordered_map(build, row_spans(room)), len(histories.nodes), int(room[-1]))
    if count := int(np.count_nonzero(histories.left_out == _UNKNOWN)):
        text = f"{counted(count, 'n-gram')} left out for an {' or '.join(_UNSPOKEN_WORDS)} with no spelling"
        warn("lm", text, unknown_ngrams=count)
    if count := int(np.count_nonzero(histories.left_out == _UNSPELLED)):
        warn("lm", f"{counted(count, 'n-gram')} left out for a dropped word", unspelled_ngrams=count)
    return fst


def plan_histories(model: NgramModel, words: Symbols) -> Histories:
    start, end = model.words.lookup([SENTENCE_START, SENTENCE_END]).tolist()
    labels = words.lookup(model.words.names)
    labels[labels == EPSILON] = MISSING
    labels[[start, end]] = EPSILON
    word_faults = np.zeros(len(labels), np.uint8)
    for word in np.flatnonzero(labels == MISSING).tolist():
        word_faults[word] = _UNKNOWN if model.words.names[word].lower() in _UNSPOKEN_WORDS else _UNSPELLED
    size = len(model.trie.backoff)
    histories = Histories(
        labels=np.maximum(labels, EPSILON),
        sentence_end=end,
        links=suffix_links(model),
        left_out=np.zeros(len(model.trie.word), np.uint8),
        landing=np.empty(size, np.int32),
        landing_cost=np.empty(size, np.float32),
        nodes=np.empty(size + 1, np.int32),
    )
    histories.nodes[[START_STATE, UNIGRAM_STATE]] = start + 1, ROOT
    return histories._replace(nodes=histories.nodes[: _choose_states(model.trie, histories, word_faults)])


@kernel
def _choose_states(trie: NgramTrie, histories: Histories, word_faults: Ints) -> int:
    """A history with nothing of its own to say is passed through, straight to where it backs off."""
    num_states = UNIGRAM_STATE + 1
    for node in range(len(trie.backoff)):
        _prefetch_landing(histories, node)
        has_words = False
        for child in range(trie.first_child[node], trie.first_child[node + 1]):
            fault = word_faults[trie.word[child]]
            histories.left_out[child] = (
                fault if fault > histories.left_out[node] else histories.left_out[node]
            )
            has_words |= histories.left_out[child] == _KEPT and trie.cost[child] < math.inf
        histories.landing_cost[node] = 0
        if node == ROOT or node == histories.nodes[START_STATE]:
            histories.landing[node] = UNIGRAM_STATE if node == ROOT else START_STATE
        elif has_words:
            histories.landing[node], histories.nodes[num_states] = num_states, node
            num_states += 1
        else:
            histories.landing[node] = histories.landing[histories.links[node]]
            histories.landing_cost[node] = trie.backoff[node] + histories.landing_cost[histories.links[node]]
    return num_states


@kernel
def _write_states(first_state: int, trie: NgramTrie, histories: Histories, block: Fst) -> None:
    size = 0
    for index in range(len(block.finals)):
        history = histories.nodes[first_state + index]
        is_below_top = history < len(trie.backoff)
        block.finals[index] = NOT_FINAL
        if history != ROOT:
            backoff = trie.backoff[history] if is_below_top else 0.0
            size = _add_arc(block, size, histories, EPSILON, backoff, histories.links[history])
        if is_below_top:
            for child in range(trie.first_child[history], trie.first_child[history + 1]):
                _prefetch_landing(histories, child)
                label = histories.labels[trie.word[child]]
                if trie.word[child] == histories.sentence_end:
                    block.finals[index] = trie.cost[child]
                elif label != EPSILON:
                    after = child if child < len(trie.backoff) else histories.links[child]
                    size = _add_arc(block, size, histories, label, trie.cost[child], after)
        block.offsets[index + 1] = size


@subkernel
def _prefetch_landing(histories: Histories, node: int) -> None:
    link = histories.links[min(node + AHEAD, len(histories.links) - 1)]
    prefetch(histories.landing, link)
    prefetch(histories.landing_cost, link)


@subkernel
def _add_arc(block: Fst, size: int, histories: Histories, label: int, cost: float, after: int) -> int:
    total = cost + histories.landing_cost[after]
    set_arc(block.arcs, size, label, label, total, histories.landing[after])
    return size + (total < math.inf)
