"""Predicts the size of the graph from G and a sample of its arcs."""

from typing import NamedTuple

import numpy as np

from graphpipe.types.arrays import Floats, Ints, gather_rows, offsets_of
from graphpipe.types.artifact import artifact
from graphpipe.types.fst import ARC, EPSILON, Fst
from graphpipe.types.hmm import Hmms
from graphpipe.types.lexicon import Spellings
from graphpipe.types.ngrams import MAX_ORDER

from .ctc.groups import group_width
from .ctc.shapes import Shape

_SAMPLED_ARCS = 1500
# The rest was fitted to English and Chinese trigrams with pieces, letters and phones.
# A word's chain has its tokens but the first few, which tell it from the other words of a state.
_TOKENS_IN_TREE, _SHARE_IN_CHAIN = 1.2, 0.88
_BYTES_AT_START, _BYTES_PER_WORD, _BYTES_PER_LG_ARC = 172e6, 500, 52
# For each arc of LG, with a left-biphone chain model and a three-state triphone model of English.
_HCLG_ARCS, _HCLG_ARCS_PER_HMM_STATE, _GROWTH_BY_RIGHT_CONTEXT = 1.25, 0.9, 1.75
_BYTES_PER_HCLG_ARC = 16
# A Recognizer's folder: an arc with its look-ahead, a spelling with its word, and the memory to build it.
_NETWORK_ARC_BYTES, _SYMBOL_BYTES, _BYTES_PER_NETWORK_BYTE = 8.27, 66, 4.5
# k2's arcs have 16 bytes. LG.pt adds a word to each, and HLG.pt a token and a row of words.
_K2_LG_ARC_BYTES, _K2_HLG_ARC_BYTES = 20, 26


@artifact
class LgSize(NamedTuple):
    states: float
    arcs: float
    arcs_without_epsilons: float
    # The unigram state: its arcs, with and without epsilons, and the tokens that can come before it.
    width: int
    width_without_epsilons: int
    last_tokens: int
    memory_bytes: float  # to build it
    network: "GraphSize"  # G as the Recognizer keeps it, with no LG


@artifact
class GraphSize(NamedTuple):
    states: float
    arcs: float
    file_bytes: float
    memory_bytes: float = 0  # to write it, beyond that for LG


def predict_tlg(lg: LgSize, shape: Shape, is_const: bool) -> GraphSize:
    states = lg.states * (1 + shape.token_states + 2 * shape.blank_loops)
    arcs = lg.arcs + lg.states * (1 + shape.token_states + shape.repeats + 3 * shape.blank_loops)
    states += lg.last_tokens * shape.token_states
    arcs += lg.last_tokens * (shape.token_states + shape.repeats)
    if shape.exact and lg.width:
        # Each last token copies its state's arcs. At the unigram state, grouping them saves most of that.
        arcs += lg.arcs + lg.width * lg.last_tokens - max(group_width(lg.width, lg.last_tokens)[1], 0)
    return GraphSize(states, arcs, (20 if is_const else 12) * states + ARC.itemsize * arcs)


def predict_hclg(lg: LgSize, hmms: Hmms) -> GraphSize:
    states_of_hmm = np.median(np.diff(hmms.offsets)[hmms.contexts.hmm[0, hmms.phones, 0]])
    arcs = lg.arcs * (_HCLG_ARCS + _HCLG_ARCS_PER_HMM_STATE * states_of_hmm)
    arcs *= _GROWTH_BY_RIGHT_CONTEXT if hmms.contexts.waits.any() else 1
    states = arcs / 3
    return GraphSize(states, arcs, 20 * states + ARC.itemsize * arcs, _BYTES_PER_HCLG_ARC * arcs)


def predict_g(lg: LgSize) -> GraphSize:
    states, arcs = lg.network.states, lg.network.arcs
    return GraphSize(states, arcs, 20 * states + ARC.itemsize * arcs)


def predict_k2_lg(lg: LgSize) -> GraphSize:
    arcs = lg.arcs_without_epsilons
    return GraphSize(lg.states, arcs, _K2_LG_ARC_BYTES * arcs, _K2_LG_ARC_BYTES * arcs)


def predict_k2_hlg(lg: LgSize, shape: Shape) -> GraphSize:
    """Without epsilons, a token's arc leads to each state that it could have gone on to."""
    copies = 1 + shape.token_states + shape.blank_loops
    loops = 1 + shape.token_states + shape.repeats + 3 * shape.blank_loops
    arcs = copies * lg.arcs_without_epsilons + loops * (lg.states + lg.last_tokens * shape.token_states)
    # Exact CTC is written in blocks, of which the unigram state is one. The others are held whole.
    held = lg.width_without_epsilons * lg.last_tokens if shape.exact else arcs * shape.token_states
    arcs += held * shape.exact
    states = copies * lg.states + lg.last_tokens * shape.token_states
    return GraphSize(states, arcs, _K2_HLG_ARC_BYTES * arcs, 8 * arcs + 36 * held)


def predict_lg(grammar: Fst, spellings: Spellings, num_words: int) -> LgSize:
    """For `optimize=direct`: a prefix tree out of each state of G, and a shared chain into it."""
    spellings = spellings.take(np.argsort(spellings.word, kind="stable"))
    variants = np.bincount(spellings.word, minlength=num_words)
    words, targets = grammar.arcs["ilabel"], grammar.arcs["target"]
    # Nearly always, all arcs into a state have the same word.
    word_into = np.zeros(grammar.num_states, np.int32)
    word_into[targets[words > 0]] = words[words > 0]
    backoffs = _count_backoffs(grammar)
    inner_nodes, copies = _sample_trees(grammar, spellings, offsets_of(variants), backoffs)
    is_short, last_labels = np.diff(spellings.offsets) == 1, spellings.labels[spellings.offsets[1:] - 1]
    has_own_state = (np.bincount(word_into[backoffs > 0], minlength=num_words) > 0)[spellings.word]
    # The other words lead to the unigram state, and share their chains.
    shared_chains = len(np.unique(last_labels[~is_short & ~has_own_state]))
    states = grammar.num_states + inner_nodes + shared_chains
    states += chain_states(spellings, num_words)[word_into].sum()
    spelled_arcs = int(variants @ np.bincount(words, minlength=num_words))
    arcs = spelled_arcs + states

    width = int(is_short.sum()) + len(np.unique(spellings.labels[spellings.offsets[:-1][~is_short]]))
    return LgSize(
        states,
        arcs,
        arcs + copies - np.count_nonzero(words == EPSILON) + width,  # a new start state copies the unigrams
        width,
        width + int(has_own_state[is_short].sum()),
        last_tokens=len(np.unique(last_labels)),
        memory_bytes=_BYTES_AT_START + _BYTES_PER_WORD * num_words + _BYTES_PER_LG_ARC * arcs,
        network=_predict_network(grammar.num_states, spelled_arcs + int(np.sum(backoffs > 0)), spellings),
    )


def chain_states(spellings: Spellings, num_words: int) -> Floats:
    """By word: the states of LG in the chain into a state of G that the word leads to."""
    lengths = (np.diff(spellings.offsets) - _TOKENS_IN_TREE).clip(0)
    return _SHARE_IN_CHAIN * np.bincount(spellings.word, lengths, num_words)


def shrunk(whole: LgSize, share: float, before: tuple[float, float], after: tuple[float, float]) -> LgSize:
    """With a share of the n-grams. The pairs are the states of G and those in LG's chains."""
    in_trees = max(whole.states - sum(before), 0) * share
    states = sum(after) + in_trees
    arcs = states + (whole.arcs - whole.states) * share
    g = whole.network
    g_arcs = (g.arcs - g.states) * share + after[0]
    saved_bytes = 8 * (g.states - after[0]) + _NETWORK_ARC_BYTES * (g.arcs - g_arcs)
    return whole._replace(
        states=states,
        arcs=arcs,
        arcs_without_epsilons=whole.arcs_without_epsilons * arcs / whole.arcs,
        network=GraphSize(after[0], g_arcs, g.file_bytes - saved_bytes),
    )


def _predict_network(states: int, arcs: int, spellings: Spellings) -> GraphSize:
    file_bytes = 8 * states + _NETWORK_ARC_BYTES * arcs + _SYMBOL_BYTES * len(spellings.word)
    file_bytes += spellings.labels.nbytes
    return GraphSize(states, arcs, file_bytes, _BYTES_AT_START + _BYTES_PER_NETWORK_BYTE * file_bytes)


def _count_backoffs(grammar: Fst) -> Ints:
    """How many times in a row each state can back off."""
    epsilons = np.flatnonzero(grammar.arcs["ilabel"] == EPSILON)
    sources, targets = grammar.sources_of(epsilons), grammar.arcs["target"][epsilons]
    counts = np.zeros(grammar.num_states, np.int32)
    for _ in range(MAX_ORDER):
        if np.all(counts[sources] > counts[targets]):
            break
        np.maximum.at(counts, sources, counts[targets] + 1)
    return counts


def _sample_trees(
    grammar: Fst, spellings: Spellings, first_rows: Ints, backoffs: Ints
) -> tuple[float, float]:
    """The inner nodes of the prefix trees, and the copies of last arcs that folding back-offs adds.

    What n spellings share counts 1/n for each, so a sample of arcs gives a fair sum.
    """
    step = grammar.num_arcs // _SAMPLED_ARCS + 1
    # At random within each step, since the arcs may repeat a pattern.
    starts = np.arange(0, grammar.num_arcs - step + 1, step)
    sampled = starts + np.random.default_rng(0).integers(step, size=len(starts))
    states = grammar.sources_of(sampled)
    arcs_into = np.bincount(grammar.arcs["target"][grammar.arcs["ilabel"] != EPSILON])
    nodes = copies = 0.0
    for state in np.unique(states):
        siblings = gather_rows(first_rows, grammar.arcs_of(state)["ilabel"])[1]
        for word, _, _, target in grammar.arcs[sampled[states == state]].tolist():
            for row in range(first_rows[word], first_rows[word + 1]):
                share, ends_in_chain = _share_of_nodes(spellings, row, siblings)
                nodes += share
                copies += backoffs[target] / (arcs_into[target] if ends_in_chain else 1)
    return nodes * step, copies * step


def _share_of_nodes(spellings: Spellings, row: int, siblings: Ints) -> tuple[float, bool]:
    share = 0.0
    for depth, label in enumerate(spellings.labels_of(row)[:-1]):
        places = spellings.offsets[siblings] + depth
        siblings = siblings[
            (spellings.labels[places] == label) & (places + 1 < spellings.offsets[siblings + 1])
        ]
        if len(siblings) == 1:
            return share, True
        share += 1 / len(siblings)
    return share, False
