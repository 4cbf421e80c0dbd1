"""Rewrites G so that something other than a word can stand between words.

A word's arc is led to a new state, a pause, from which the old target is reached. The words that do so
there have an input label and no output label, so every optimizer and every target takes them as it is.
"""

import math
from typing import NamedTuple

import numpy as np

from graphpipe.graphs.renumber import with_start_first
from graphpipe.kernels.arcs import set_arc
from graphpipe.kernels.jit import kernel
from graphpipe.types.arrays import Flags, Floats, Ints, Records
from graphpipe.types.fst import EPSILON, NOT_FINAL, Fst, make_arcs

# What follows a word. The bits add up in the state that its arc leads to.
LOOP, PAUSE = 1, 2


class _Plan(NamedTuple):
    after_word: Ints  # by word
    before_state: Ints  # by state
    pause_of: Ints  # by state: the number of its pause, if it has one


def with_separators(grammar: Fst, after_word: Ints, separator: int, is_separator: Flags) -> Fst:
    """A pause is left by the word `separator`, or ends the sentence. A loop takes any more separators.

    `is_separator` marks the other words that are just a separator, and which the end may lack too.
    """
    plan = _plan(grammar, after_word, LOOP)
    paused = np.flatnonzero(plan.before_state & PAUSE)
    ending = _cheapest_endings(grammar, np.flatnonzero(is_separator))
    result = _rewrite(grammar, plan, separator, make_arcs(separator, EPSILON, 0, paused)[:, None])
    result.finals[grammar.num_states :] = ending[paused]
    if is_separator.any():
        sources = np.unique(grammar.sources()[is_separator[grammar.arcs["ilabel"]]])
        result.finals[sources] = ending[sources]
    return result


def with_silence(grammar: Fst, num_words: int, silence: int, probability: float) -> Fst:
    """As in Kaldi's L: the word `silence` may stand once at the start and once after each word."""
    after_word = np.full(num_words, PAUSE, np.uint8)
    after_word[EPSILON] = 0
    plan = _plan(grammar, after_word, PAUSE)
    paused = np.flatnonzero(plan.before_state)
    costs = [-math.log(1 - probability), -math.log(probability)]
    exits = make_arcs([EPSILON, silence], EPSILON, costs, paused[:, None]).reshape(-1, 2)
    return with_start_first(_rewrite(grammar, plan, EPSILON, exits), int(plan.pause_of[0]))


def _plan(grammar: Fst, after_word: Ints, before_start: int) -> _Plan:
    before_state = np.zeros(grammar.num_states, np.uint8)
    before_state[0] = before_start
    _mark_targets(grammar.arcs, after_word, before_state)
    pauses_before = np.cumsum(before_state & PAUSE > 0, dtype=np.int32)
    return _Plan(after_word, before_state, pauses_before + np.int32(grammar.num_states - 1))


def _rewrite(grammar: Fst, plan: _Plan, loop_word: int, exits: Records) -> Fst:
    """`exits` has a row of arcs for each pause. Pauses are numbered after the old states, and not final."""
    old_states = grammar.num_states
    old_arcs = grammar.num_arcs + int(np.count_nonzero(plan.before_state & LOOP))
    result = Fst.with_room(old_states + len(exits), old_arcs + exits.size)
    _copy_states(grammar, plan, loop_word, result)
    result.arcs[old_arcs:] = exits.ravel()
    result.offsets[old_states:] = old_arcs + exits.shape[1] * np.arange(len(exits) + 1)
    result.finals[:old_states], result.finals[old_states:] = grammar.finals, NOT_FINAL
    return result


def _cheapest_endings(grammar: Fst, skipped_words: Ints) -> Floats:
    """For each state, the cost of ending the sentence there by arcs that neither spell nor output."""
    is_skipped = grammar.arcs["ilabel"] == EPSILON
    for word in skipped_words:
        is_skipped |= grammar.arcs["ilabel"] == word
    indices = np.flatnonzero(is_skipped)
    indices = indices[grammar.arcs["olabel"][indices] == EPSILON]
    arcs, sources = grammar.arcs.take(indices), np.searchsorted(grammar.offsets, indices, "right") - 1
    ending = grammar.finals.copy()
    for _ in range(grammar.num_states):
        costs = arcs["cost"] + ending[arcs["target"]]
        cheaper = np.flatnonzero(costs < ending[sources])
        if not len(cheaper):
            break
        np.minimum.at(ending, sources[cheaper], costs[cheaper])
    return ending


@kernel
def _mark_targets(arcs: Records, after_word: Ints, before_state: Ints) -> None:
    for index in range(len(arcs)):
        before_state[arcs[index].target] |= after_word[arcs[index].ilabel]


@kernel
def _copy_states(grammar: Fst, plan: _Plan, loop_word: int, result: Fst) -> None:
    size = 0
    for state in range(len(grammar.finals)):
        for index in range(grammar.offsets[state], grammar.offsets[state + 1]):
            arc = grammar.arcs[index]
            target = plan.pause_of[arc.target] if plan.after_word[arc.ilabel] & PAUSE else arc.target
            set_arc(result.arcs, size, arc.ilabel, arc.olabel, arc.cost, target)
            size += 1
        if plan.before_state[state] & LOOP:
            set_arc(result.arcs, size, loop_word, EPSILON, 0.0, state)
            size += 1
        result.offsets[state + 1] = size
