"""Lowers the cost of each sentence of G by the boosts of the hotwords in it."""

import numpy as np

from graphpipe.errors import LimitError
from graphpipe.grammar.backoff import states_between_words
from graphpipe.kernels.pair_table import PairTable
from graphpipe.notes import warn
from graphpipe.types.arrays import Ints
from graphpipe.types.fst import ARC, EPSILON, Fst

from .gains import WordCosts, word_costs
from .last_words import last_words
from .merge import merged
from .product import Additions, Inputs, follow_phrases
from .trie import ROOT, Hotwords, build_trie

# The arcs that may be added: FREE_ARCS, and MAX_GROWTH for each arc of G and each word of the list.
FREE_ARCS = 4_000_000
MAX_GROWTH = 8
# A phrase that is begun must not push the paths that leave it out of the beam.
MAX_ADVANCE = 5.0


def boost_hotwords(
    G: Fst, backoff_state: int | None, hotwords: Hotwords, adds_words: bool = True
) -> tuple[Fst, Ints]:
    """The new G, and for each of its states the state of the old one that it copies. It is not sorted.

    With `adds_words`, a phrase may use words that G has no arc for.
    """
    G = G if _is_sorted(G) else G.sorted_by("ilabel")
    loop_states = _loop_states(G, backoff_state, hotwords) if adds_words else np.empty(0, np.int64)
    costs = costs_in(G, backoff_state, hotwords.num_words)
    loop_cost = np.where(np.isinf(costs.in_lm) & adds_words, np.float32(costs.new_word), np.float32(np.inf))
    trie = build_trie(hotwords)
    first_nodes = np.arange(1, trie.first_child[ROOT + 1], dtype=np.int32)
    first_node = np.full(hotwords.num_words, ROOT, np.int32)
    first_node[trie.word[first_nodes]] = first_nodes
    # An advance on a first word of the LM favours its every use until the next word is heard.
    trie.advance[first_nodes[np.isinf(loop_cost[trie.word[first_nodes]])]] -= MAX_ADVANCE
    trie.advance.clip(0, MAX_ADVANCE, out=trie.advance)

    has_loops = np.zeros(G.num_states, bool)
    has_loops[loop_states] = True
    inputs = Inputs(G, G.arcs["ilabel"], trie, first_node, last_words(G, loop_states), has_loops, loop_cost)
    return merged(G, _additions(inputs, len(hotwords.words)))


def _is_sorted(G: Fst) -> bool:
    labels = G.arcs["ilabel"]
    descends = np.zeros(G.num_arcs + 1, bool)
    descends[1:-1] = labels[1:] < labels[:-1]
    descends[G.offsets] = False
    return not descends.any()


def costs_in(G: Fst, backoff_state: int | None, num_words: int) -> WordCosts:
    arcs = G.arcs if backoff_state is None else G.arcs_of(backoff_state)
    arcs = arcs[arcs["ilabel"] != EPSILON]
    return word_costs(arcs["ilabel"], arcs["cost"], num_words, backoff_state is not None)


def _loop_states(G: Fst, backoff_state: int | None, hotwords: Hotwords) -> Ints:
    """The states at which a phrase may use a word without an arc of G."""
    if backoff_state is not None:
        return np.array([backoff_state])
    states = states_between_words(G)
    loop_states = states[: max(1, FREE_ARCS // (4 * len(hotwords.words)))]
    if len(loop_states) < len(states):
        warn(
            "hotwords",
            "The LM has no back-off state, so phrases that it lacks fit in at only the "
            f"{len(loop_states):,} widest of its {len(states):,} states.",
        )
    return loop_states


def _additions(inputs: Inputs, list_size: int) -> Additions:
    limit = FREE_ARCS + MAX_GROWTH * (inputs.G.num_arcs + list_size)
    room = 1024 + 4 * list_size
    while True:
        added = Additions(
            copies=PairTable.empty(room),
            sources=np.empty(room, np.int32),
            arcs=np.empty(room, ARC),
            size=np.zeros(1, np.int64),
            gains=np.zeros(inputs.G.num_arcs, np.float32),
        )
        follow_phrases(inputs, added)
        if added.size[0] <= room:
            return added
        if room >= limit:
            raise LimitError(
                f"The hotwords would add more than {limit:,} arcs to this LM.",
                "Shorten the list, or give the phrases to a slot.",
            )
        room = min(8 * room, limit)
