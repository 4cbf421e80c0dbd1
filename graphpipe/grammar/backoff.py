"""The states of G at which words that it lacks can be let in."""

import numpy as np

from graphpipe.fst.connect import accessible, coaccessible
from graphpipe.types.arrays import Flags, Ints
from graphpipe.types.fst import EPSILON, Fst

# Each takes a pass over the graph, and a back-off state has the most words of all, or nearly.
_MAX_CANDIDATES = 8


def is_backoff_state(G: Fst, state: int) -> bool:
    """Whether epsilons lead to the state from the start, and from where most of its own words lead."""
    backs_off = coaccessible(_epsilons(G), np.arange(G.num_states) == state)
    arcs = G.arcs_of(state)
    after_words = backs_off[arcs["target"][arcs["ilabel"] != EPSILON]]
    return bool(backs_off[0] and 2 * after_words.sum() > len(after_words))


def find_backoff_state(G: Fst, is_in_slot: Flags | None = None) -> int | None:
    """For a graph that does not come with one, such as an LM that was given as an FST."""
    states = states_between_words(G)
    follows_start = accessible(_epsilons(G), np.arange(G.num_states) == 0)
    if is_in_slot is not None:
        follows_start &= ~is_in_slot
    candidates = states[follows_start[states]][:_MAX_CANDIDATES].tolist()
    return next((state for state in candidates if is_backoff_state(G, state)), None)


def states_between_words(G: Fst) -> Ints:
    """The states at which a word can begin or the sentence can end, those with the most words first."""
    words = np.bincount(G.sources()[G.arcs["ilabel"] != EPSILON], minlength=G.num_states)
    states = np.flatnonzero((words > 0) | np.isfinite(G.finals))
    return states[np.argsort(-words[states], kind="stable")]


def _epsilons(G: Fst) -> Fst:
    return G.keeping_arcs(G.arcs["ilabel"] == EPSILON)
