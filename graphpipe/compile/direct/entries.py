"""An entry is an arc of G together with one spelling of its word."""

from typing import NamedTuple

import numpy as np

from graphpipe.compile.ranking import dictionary_order
from graphpipe.errors import LimitError
from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.kernels.pair_table import PairTable
from graphpipe.kernels.prefetch import AHEAD, prefetch
from graphpipe.types.arrays import GrowingArray, Ints, offsets_of
from graphpipe.types.fst import Fst
from graphpipe.types.lexicon import Spellings

# An entry is one sortable integer: its state's place in the block, its spelling's rank, its arc's place.
ARC_BITS = RANK_BITS = 23
FIELD_MASK = (1 << ARC_BITS) - 1
NO_SUFFIX = -1


class Dictionary(NamedTuple):
    """The spellings by rank, indexed both ways."""

    spellings: Spellings
    word_offsets: Ints  # word w has the ranks word_ranks[word_offsets[w]:word_offsets[w + 1]]
    word_ranks: Ints
    word_lengths: Ints  # of the spellings in word_ranks
    suffix_at: Ints  # by position in the spellings' labels: the suffix that starts there
    suffixes: Ints  # by suffix: its first label, and the suffix after that or NO_SUFFIX


def index_spellings(spellings: Spellings, num_words: int) -> Dictionary:
    check_field_range(len(spellings.word), "spellings in the lexicon")
    spellings = spellings.take(dictionary_order(spellings))
    word_ranks = np.argsort(spellings.word, kind="stable").astype(np.int32)
    return Dictionary(
        spellings,
        offsets_of(np.bincount(spellings.word, minlength=num_words)).astype(np.int32),
        word_ranks,
        np.diff(spellings.offsets)[word_ranks].astype(np.int32),
        *_number_suffixes(spellings),
    )


def _number_suffixes(spellings: Spellings) -> tuple[Ints, Ints]:
    """One length after another: suffixes of two lengths are never equal, so each table stays small."""
    suffix_at = np.empty_like(spellings.labels)
    suffixes = GrowingArray(np.int32, room=2 * len(spellings.labels))
    spelled = np.flatnonzero(np.diff(spellings.offsets))
    firsts, positions = spellings.offsets[spelled], spellings.offsets[spelled + 1] - 1
    rests: Ints = np.full(len(positions), NO_SUFFIX, np.int32)
    while len(positions):
        table = PairTable.empty(len(positions))
        numbers = table.add(np.column_stack([spellings.labels[positions], rests])) + len(suffixes) // 2
        suffix_at[positions] = numbers
        suffixes.append(table.filled().ravel())
        is_longer = positions > firsts
        firsts, positions, rests = firsts[is_longer], positions[is_longer] - 1, numbers[is_longer]
    return suffix_at, suffixes.finish().reshape(-1, 2)


def sorted_entries(block: Fst, dictionary: Dictionary) -> tuple[Ints, int]:
    """The entries of a block of G's states, and the number of tokens in their spellings."""
    entries = np.empty(2 * block.num_arcs, np.int64)
    count, tokens = _list_entries(block, dictionary, entries)
    if count > len(entries):
        entries = np.empty(count, np.int64)
        _list_entries(block, dictionary, entries)
    entries[:count].sort()
    return entries[:count], tokens


def check_field_range(count: int, what: str) -> None:
    if count > FIELD_MASK:
        raise LimitError(
            f"{count:,} {what} are past the limit of {FIELD_MASK:,}.", "Use a smaller vocabulary."
        )


@kernel
def _list_entries(block: Fst, dictionary: Dictionary, entries: Ints) -> tuple[int, int]:
    """Counts them all, and writes as many as there is room for."""
    count = tokens = 0
    for state in range(len(block.finals)):
        first_arc = block.offsets[state]
        for place in range(block.offsets[state + 1] - first_arc):
            _prefetch_words(block, first_arc + place, dictionary)
            word = block.arcs[first_arc + place].ilabel
            for index in range(dictionary.word_offsets[word], dictionary.word_offsets[word + 1]):
                rank = np.int64(dictionary.word_ranks[index])
                if count < len(entries):
                    entries[count] = ((first_arc << RANK_BITS | rank) << ARC_BITS) | place
                count += 1
                tokens += dictionary.word_lengths[index]
    return count, tokens


@subkernel
def _prefetch_words(block: Fst, arc: int, dictionary: Dictionary) -> None:
    if arc + 2 * AHEAD < len(block.arcs):
        prefetch(dictionary.word_offsets, block.arcs[arc + 2 * AHEAD].ilabel)
        index = dictionary.word_offsets[block.arcs[arc + AHEAD].ilabel]
        prefetch(dictionary.word_ranks, index)
        prefetch(dictionary.word_lengths, index)
