"""Predicts the size of the graph from G and a sample of its arcs."""

from typing import NamedTuple

import numpy as np

from graphpipe.types.arrays import Ints, gather_rows, offsets_of
from graphpipe.types.fst import ARC, Fst
from graphpipe.types.lexicon import Spellings

from .ctc.groups import group_width
from .ctc.shapes import Shape

_SAMPLED_ARCS = 1500
# The rest was fitted to English and Chinese trigrams with pieces, letters and phones.
# A word's chain has its tokens but the first few, which tell it from the other words of a state.
_TOKENS_IN_TREE, _SHARE_IN_CHAIN = 1.2, 0.88
_BYTES_AT_START, _BYTES_PER_WORD, _BYTES_PER_LG_ARC = 172e6, 500, 52
_BYTES_PER_STATE = 12


class Forecast(NamedTuple):
    states: int
    arcs: int
    file_bytes: int
    memory_bytes: int


def forecast(grammar: Fst, spellings: Spellings, num_words: int, shape: Shape) -> Forecast:
    """For `optimize=direct`: a prefix tree out of each state of G, and a shared chain into it."""
    spellings = spellings.take(np.argsort(spellings.word, kind="stable"))
    variants = np.bincount(spellings.word, minlength=num_words)
    chain_lengths = np.bincount(
        spellings.word, (np.diff(spellings.offsets) - _TOKENS_IN_TREE).clip(0), num_words
    )
    words, targets = grammar.arcs["ilabel"], grammar.arcs["target"]
    # Nearly always, all arcs into a state have the same word.
    word_into = np.zeros(grammar.num_states, np.int32)
    word_into[targets[words > 0]] = words[words > 0]
    inner_nodes = _count_inner_nodes(grammar, spellings, offsets_of(variants))
    lg_states = grammar.num_states + inner_nodes + _SHARE_IN_CHAIN * chain_lengths[word_into].sum()
    lg_arcs = int(variants @ np.bincount(words, minlength=num_words)) + lg_states

    states = lg_states * (1 + shape.token_states + 2 * shape.blank_loops)
    arcs = lg_arcs + lg_states * (1 + shape.token_states + shape.repeats + 3 * shape.blank_loops)
    if shape.exact:
        arcs += lg_arcs + _arcs_of_widest_state(spellings)
    return Forecast(
        int(states),
        int(arcs),
        int(_BYTES_PER_STATE * states + ARC.itemsize * arcs),
        int(_BYTES_AT_START + _BYTES_PER_WORD * num_words + _BYTES_PER_LG_ARC * lg_arcs),
    )


def _count_inner_nodes(grammar: Fst, spellings: Spellings, first_rows: Ints) -> float:
    """A node that n spellings pass through counts 1/n for each, so a sample of arcs gives a fair sum."""
    step = grammar.num_arcs // _SAMPLED_ARCS + 1
    sampled = np.arange(step // 2, grammar.num_arcs, step)
    states = grammar.sources_of(sampled)
    total = 0.0
    for state in np.unique(states):
        siblings = gather_rows(first_rows, grammar.arcs_of(state)["ilabel"])[1]
        for row in gather_rows(first_rows, grammar.arcs["ilabel"][sampled[states == state]])[1]:
            total += _share_of_nodes(spellings, row, siblings)
    return total * step


def _share_of_nodes(spellings: Spellings, row: int, siblings: Ints) -> float:
    share = 0.0
    for depth, label in enumerate(spellings.labels_of(row)[:-1]):
        places = spellings.offsets[siblings] + depth
        siblings = siblings[
            (spellings.labels[places] == label) & (places + 1 < spellings.offsets[siblings + 1])
        ]
        if len(siblings) == 1:
            break
        share += 1 / len(siblings)
    return share


def _arcs_of_widest_state(spellings: Spellings) -> int:
    """Exact CTC needs the unigram state's arcs once for each last token, less what grouping them saves."""
    is_short = np.diff(spellings.offsets) == 1
    width = int(is_short.sum()) + len(np.unique(spellings.labels[spellings.offsets[:-1][~is_short]]))
    last_tokens = len(np.unique(spellings.labels[spellings.offsets[1:] - 1]))
    return width * last_tokens - max(group_width(width, last_tokens)[1], 0) if width else 0
