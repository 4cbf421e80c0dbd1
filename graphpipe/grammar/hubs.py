"""Finds the states of G at which words that it lacks can be let in."""

import numpy as np

from graphpipe.lm.from_ngrams import UNIGRAM_STATE
from graphpipe.types.arrays import Ints
from graphpipe.types.fst import EPSILON, Fst

_CANDIDATES = 8
_ARCS_PROBED = 32


def unigram_state(G: Fst) -> int | None:
    """The state that G backs off to, before a word and after it. None where G is a grammar without one.

    It is found by its shape, so that a back-off LM that was given as an FST has one too.
    """
    # Where G was made from n-grams, the state is known, however many wider ones its slots have brought.
    candidates = sorted(_epsilon_closure(G, 0), key=lambda s: (s != UNIGRAM_STATE, -len(G.arcs_of(s)), s))
    for state in candidates[:_CANDIDATES]:
        arcs = G.arcs_of(state)
        targets = arcs["target"][arcs["ilabel"] != EPSILON]
        probed = targets[:: len(targets) // _ARCS_PROBED + 1].tolist()
        if 2 * sum(state in _epsilon_closure(G, target, until=state) for target in probed) > len(probed):
            return state
    return None


def states_between_words(G: Fst) -> Ints:
    """The states at which a word can begin or the sentence can end, those with the most words first."""
    words = np.bincount(G.sources()[G.arcs["ilabel"] != EPSILON], minlength=G.num_states)
    states = np.flatnonzero((words > 0) | np.isfinite(G.finals))
    return states[np.argsort(-words[states], kind="stable")]


def _epsilon_closure(G: Fst, state: int, until: int | None = None) -> set[int]:
    reached, waiting = {state}, [state]
    while waiting and until not in reached:
        arcs = G.arcs_of(waiting.pop())
        fresh = set(arcs["target"][arcs["ilabel"] == EPSILON].tolist()) - reached
        reached |= fresh
        waiting += fresh
    return reached
