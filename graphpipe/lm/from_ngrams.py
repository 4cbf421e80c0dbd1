"""Turns n-grams into a back-off graph, with a state for each history that has a word of its own."""

import math
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from graphpipe.kernels.arcs import set_arc
from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.kernels.prefetch import AHEAD, prefetch
from graphpipe.kernels.trie import history_spans, suffix_links
from graphpipe.notes import warn
from graphpipe.parallel import for_each_span, row_spans
from graphpipe.types.arrays import Floats, Ints, offsets_of
from graphpipe.types.fst import ARC, EPSILON, NOT_FINAL, Fst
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
    word_faults: Ints  # by word: why its n-grams are left out, or _KEPT
    sentence_end: int  # the word that ends sentences
    links: Ints  # by node: its longest proper suffix
    left_out: Ints  # by node: why, or _KEPT
    # By node below the top order: the state that stands for it, and the back-offs paid on the way there.
    landing: Ints  # until the states are chosen: its number of arcs, or 0 if it needs no state
    landing_cost: Floats
    nodes: Ints  # by state: its history
    sizes: Ints  # by state: its number of arcs


def ngrams_to_fst(model: NgramModel, words: Symbols) -> Fst:
    """Labels are ids in `words`, and n-grams with any other word are left out. Back-offs are epsilon arcs."""
    histories = plan_histories(model, words)
    offsets = offsets_of(histories.sizes)
    fst = Fst(offsets, np.empty(offsets[-1], ARC), np.empty(len(histories.nodes), np.float32))
    if any(for_each_span(_write_states, row_spans(offsets), model.trie, histories, fst)):
        fst = fst.keeping_arcs(fst.arcs["cost"] < np.inf)
    if count := int(np.count_nonzero(histories.left_out == _UNKNOWN)):
        text = f"{counted(count, 'n-gram')} left out for an {' or '.join(_UNSPOKEN_WORDS)} with no spelling"
        warn("lm", text, unknown_ngrams=count)
    if count := int(np.count_nonzero(histories.left_out == _UNSPELLED)):
        warn("lm", f"{counted(count, 'n-gram')} left out for a dropped word", unspelled_ngrams=count)
    return fst


def plan_histories(model: NgramModel, words: Symbols) -> Histories:
    start, end = model.words.lookup([SENTENCE_START, SENTENCE_END]).tolist()
    # This way round, because the model's words have been indexed already.
    own_ids, labels = model.words.lookup(words.names), np.full(len(model.words), MISSING, np.int32)
    labels[own_ids[own_ids != MISSING]] = np.flatnonzero(own_ids != MISSING)
    labels[labels == EPSILON] = MISSING
    labels[[start, end]] = EPSILON
    word_faults = np.zeros(len(labels), np.uint8)
    for word in np.flatnonzero(labels == MISSING).tolist():
        word_faults[word] = _UNKNOWN if model.words.names[word].lower() in _UNSPOKEN_WORDS else _UNSPELLED
    size = len(model.trie.backoff)
    histories = Histories(
        labels=np.maximum(labels, EPSILON),
        word_faults=word_faults,
        sentence_end=end,
        links=suffix_links(model),
        left_out=np.zeros(len(model.trie.word), np.uint8),
        landing=np.empty(size, np.int32),
        landing_cost=np.empty(size, np.float32),
        nodes=np.empty(size + 1, np.int32),
        sizes=np.empty(size + 1, np.int32),
    )
    histories.nodes[[START_STATE, UNIGRAM_STATE]] = start + 1, ROOT
    histories.sizes[START_STATE] = 1  # under a unigram model it is no history, and only backs off
    num_states = UNIGRAM_STATE + 1
    for order in range(model.order):
        spans = history_spans(model, order)
        firsts = list(
            accumulate(for_each_span(_count_arcs, spans, model.trie, histories), initial=num_states)
        )
        num_states = firsts.pop()
        numbered = [(*span, first) for span, first in zip(spans, firsts, strict=True)]
        for_each_span(_choose_states, numbered, model.trie, histories)
    return histories._replace(nodes=histories.nodes[:num_states], sizes=histories.sizes[:num_states])


@kernel
def _count_arcs(begin: int, end: int, trie: NgramTrie, histories: Histories) -> int:
    """Returns how many new states these histories need."""
    num_states = 0
    for node in range(begin, end):
        has_words, num_arcs = False, int(node != ROOT)
        for child in range(trie.first_child[node], trie.first_child[node + 1]):
            own, inherited = histories.word_faults[trie.word[child]], histories.left_out[node]
            histories.left_out[child] = own if own > inherited else inherited
            has_words |= _can_occur(trie, histories, child)
            num_arcs += _has_arc(trie, histories, child)
        is_numbered = node == ROOT or node == histories.nodes[START_STATE]
        histories.landing[node] = num_arcs * (has_words | is_numbered)
        num_states += has_words & (not is_numbered)
    return num_states


@kernel
def _choose_states(begin: int, end: int, next_state: int, trie: NgramTrie, histories: Histories) -> None:
    """A history with nothing of its own to say is passed through, straight to where it backs off."""
    for node in range(begin, end):
        _prefetch_landing(histories, node)
        if node == ROOT or node == histories.nodes[START_STATE]:
            state = UNIGRAM_STATE if node == ROOT else START_STATE
        elif histories.landing[node]:
            state, next_state = next_state, next_state + 1
        else:
            histories.landing[node] = histories.landing[histories.links[node]]
            histories.landing_cost[node] = trie.backoff[node] + histories.landing_cost[histories.links[node]]
            continue
        histories.nodes[state], histories.sizes[state] = node, histories.landing[node]
        histories.landing[node], histories.landing_cost[node] = state, 0


@kernel
def _write_states(begin: int, end: int, trie: NgramTrie, histories: Histories, fst: Fst) -> int:
    """Returns how many arcs have an infinite cost, as where a back-off weight is zero."""
    num_infinite = 0
    for state in range(begin, end):
        history, place = histories.nodes[state], fst.offsets[state]
        is_below_top = history < len(trie.backoff)
        fst.finals[state] = NOT_FINAL
        if history != ROOT:
            backoff = trie.backoff[history] if is_below_top else 0.0
            num_infinite += _write_arc(fst, place, histories, EPSILON, backoff, histories.links[history])
            place += 1
        if is_below_top:
            for child in range(trie.first_child[history], trie.first_child[history + 1]):
                _prefetch_landing(histories, child)
                if trie.word[child] == histories.sentence_end:
                    fst.finals[state] = trie.cost[child]
                elif _has_arc(trie, histories, child):
                    label = histories.labels[trie.word[child]]
                    after = child if child < len(trie.backoff) else histories.links[child]
                    num_infinite += _write_arc(fst, place, histories, label, trie.cost[child], after)
                    place += 1
    return num_infinite


@subkernel
def _can_occur(trie: NgramTrie, histories: Histories, node: int) -> bool:
    return (histories.left_out[node] == _KEPT) & (trie.cost[node] < math.inf)


@subkernel
def _has_arc(trie: NgramTrie, histories: Histories, node: int) -> bool:
    return _can_occur(trie, histories, node) & (histories.labels[trie.word[node]] != EPSILON)


@subkernel
def _prefetch_landing(histories: Histories, node: int) -> None:
    link = histories.links[min(node + AHEAD, len(histories.links) - 1)]
    prefetch(histories.landing, link)
    prefetch(histories.landing_cost, link)


@subkernel
def _write_arc(fst: Fst, place: int, histories: Histories, label: int, cost: float, after: int) -> bool:
    """Whether its cost is infinite."""
    set_arc(fst.arcs, place, label, label, cost + histories.landing_cost[after], histories.landing[after])
    return not fst.arcs[place].cost < math.inf
