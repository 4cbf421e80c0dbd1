"""Aligns the letters of a lexicon with its phones by EM. A graphone is one letter with its phones.

A path of an entry's lattice takes a graphone for each letter. Cell (i, j) is after i letters and j phones.
"""

from typing import NamedTuple

import numpy as np

from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.kernels.pair_table import PairTable, number_pair
from graphpipe.parallel import row_spans
from graphpipe.types.arrays import Floats, Ints, offsets_of
from graphpipe.types.lexicon import Spellings

# A longer word's probability could underflow.
MAX_LETTERS = 64
_FEWEST_PHONES, MOST_PHONES = 2, 6
# The percentage of entries that graphones must be long enough for. The rest are mostly abbreviations.
_COVERED = 99
_ITERATIONS = 10
# At first, each phone more or less than one for a letter costs this factor.
_UNEVEN_WEIGHT = 0.1
_NONE = -1


class Alignment(NamedTuple):
    graphones: list[tuple[int, ...]]  # each a letter, and then its phones
    offsets: Ints  # of the entries that could be aligned
    sequences: Ints  # their graphones, by place in `graphones`


class _Lattice(NamedTuple):
    """Room for any one entry, by cell."""

    graphones: Ints  # those that leave it, by their number of phones
    forward: Floats
    backward: Floats


class _Entries(NamedTuple):
    letters: Spellings
    phones: Spellings
    # A trie that numbers the graphones: (_NONE, letter) is a silent one, and (graphone, phone) a longer one.
    trie: PairTable


def align(letters: Spellings, phones: Spellings) -> Alignment:
    """Row i of both is one entry, of up to MAX_LETTERS. Those with too many phones are left out."""
    num_letters, num_phones = np.diff(letters.offsets), np.diff(phones.offsets)
    needed = -(-num_phones // num_letters)
    longest = int(np.clip(np.percentile(needed, _COVERED, method="higher"), _FEWEST_PHONES, MOST_PHONES))
    letters, phones = letters.keeping(needed <= longest), phones.keeping(needed <= longest)
    cells = MAX_LETTERS + 1, longest * MAX_LETTERS + 1
    lattice = _Lattice(np.empty((*cells, longest + 1), np.int32), np.empty(cells), np.empty(cells))

    trie = PairTable.empty(1)
    num_arcs = offsets_of(np.diff(letters.offsets) * (np.diff(phones.offsets) + 1) * (longest + 1))
    for begin, end in row_spans(num_arcs):
        trie = trie.with_room(int(num_arcs[end] - num_arcs[begin]))
        _number_graphones(begin, end, _Entries(letters, phones, trie), lattice)
    entries, graphones = _Entries(letters, phones, trie), _spelled_out(trie)

    weights = np.array([_UNEVEN_WEIGHT ** abs(len(graphone) - 2) for graphone in graphones])
    for _ in range(_ITERATIONS):
        counts = np.zeros(len(weights))
        _count_graphones(entries, lattice, weights, counts)
        weights = counts / counts.sum()
    best = np.empty(len(letters.labels), np.int32)
    _find_best_paths(entries, lattice, weights, best)
    used, sequences = np.unique(best, return_inverse=True)
    return Alignment([graphones[number] for number in used.tolist()], letters.offsets, sequences)


def _spelled_out(trie: PairTable) -> list[tuple[int, ...]]:
    graphones: list[tuple[int, ...]] = []
    for parent, last in trie.filled().tolist():
        graphones.append((last,) if parent == _NONE else (*graphones[parent], last))
    return graphones


@kernel
def _number_graphones(begin: int, end: int, entries: _Entries, lattice: _Lattice) -> None:
    for entry in range(begin, end):
        _lay_out(entries, entry, lattice)


@subkernel
def _lay_out(entries: _Entries, entry: int, lattice: _Lattice) -> tuple[int, int]:
    """Fills in the entry's graphones, and clears its sums. Returns its last cell."""
    letters = entries.letters.labels[entries.letters.offsets[entry] : entries.letters.offsets[entry + 1]]
    phones = entries.phones.labels[entries.phones.offsets[entry] : entries.phones.offsets[entry + 1]]
    for i in range(len(letters)):
        silent = number_pair(entries.trie, _NONE, letters[i])
        for j in range(len(phones) + 1):
            leaving = lattice.graphones[i, j]
            leaving[0] = silent
            for size in range(1, _num_arcs(lattice, j, len(phones))):
                leaving[size] = number_pair(entries.trie, leaving[size - 1], phones[j + size - 1])
    for i in range(len(letters) + 1):
        for j in range(len(phones) + 1):
            lattice.forward[i, j] = lattice.backward[i, j] = 0
    lattice.forward[0, 0] = lattice.backward[len(letters), len(phones)] = 1
    return len(letters), len(phones)


@subkernel
def _num_arcs(lattice: _Lattice, j: int, num_phones: int) -> int:
    return min(len(lattice.graphones[0, j]), num_phones - j + 1)


@subkernel
def _sum_backward(
    lattice: _Lattice, num_letters: int, num_phones: int, weights: Floats, best_only: bool
) -> None:
    for i in range(num_letters - 1, -1, -1):
        for j in range(num_phones + 1):
            total = 0.0
            for size in range(_num_arcs(lattice, j, num_phones)):
                weight = weights[lattice.graphones[i, j, size]] * lattice.backward[i + 1, j + size]
                total = max(total, weight) if best_only else total + weight
            lattice.backward[i, j] = total


@kernel
def _count_graphones(entries: _Entries, lattice: _Lattice, weights: Floats, counts: Floats) -> None:
    """The E step: adds the posterior probability of each arc to its graphone's count."""
    for entry in range(len(entries.letters.word)):
        num_letters, num_phones = _lay_out(entries, entry, lattice)
        _sum_backward(lattice, num_letters, num_phones, weights, False)
        total = lattice.backward[0, 0]
        for i in range(num_letters if total else 0):
            for j in range(num_phones + 1):
                for size in range(_num_arcs(lattice, j, num_phones)):
                    graphone = lattice.graphones[i, j, size]
                    weight = lattice.forward[i, j] * weights[graphone]
                    lattice.forward[i + 1, j + size] += weight
                    counts[graphone] += weight * lattice.backward[i + 1, j + size] / total


@kernel
def _find_best_paths(entries: _Entries, lattice: _Lattice, weights: Floats, sequences: Ints) -> None:
    for entry in range(len(entries.letters.word)):
        num_letters, num_phones = _lay_out(entries, entry, lattice)
        _sum_backward(lattice, num_letters, num_phones, weights, True)
        j = 0
        for i in range(num_letters):
            best, highest = 0, 0.0
            for size in range(_num_arcs(lattice, j, num_phones)):
                weight = weights[lattice.graphones[i, j, size]] * lattice.backward[i + 1, j + size]
                # Rounding must not settle ties, or a doubled letter would be aligned both ways.
                if weight > highest * (1 + 1e-9):
                    best, highest = size, weight
            sequences[entries.letters.offsets[entry] + i] = lattice.graphones[i, j, best]
            j += best
