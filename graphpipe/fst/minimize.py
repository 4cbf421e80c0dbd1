"""Minimization by partition refinement.

After Valmari and Lehtinen, "Efficient minimization of DFAs with partial transition functions" (2008).
"""

from typing import NamedTuple

import numpy as np

from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.types.arrays import Ints, gather_rows, offsets_of
from graphpipe.types.fst import Fst

from .quantize import quantized


class Partition(NamedTuple):
    """Block b is `items[begin[b]:end[b]]`, and the first `num_marked[b]` of those are marked."""

    items: Ints
    place_of: Ints
    block_of: Ints
    begin: Ints
    end: Ints
    num_marked: Ints

    @staticmethod
    def by(*keys: Ints) -> tuple["Partition", int]:
        """A block for each combination of the keys, and the number of blocks."""
        items = np.lexsort(keys)
        is_first = np.arange(len(items)) == 0
        for key in keys:
            is_first[1:] |= np.diff(key[items]) != 0
        offsets = np.append(np.flatnonzero(is_first), len(items))
        place_of, block_of, begin, end, num_marked = np.zeros((5, len(items)), np.int64)
        place_of[items], block_of[items] = np.arange(len(items)), np.cumsum(is_first) - 1
        count = len(offsets) - 1
        begin[:count], end[:count] = offsets[:-1], offsets[1:]
        return Partition(items, place_of, block_of, begin, end, num_marked), count


def minimized(fst: Fst) -> Fst:
    """Merges the states that have the same future into the first of them, in O(arcs x log states) time.

    `fst` must be deterministic on pairs of input and output. Costs are not moved, so push them first.
    States and arcs keep their order.
    """
    targets = fst.arcs["target"]
    states, num_state_blocks = Partition.by(quantized(fst.finals))
    arcs, num_arc_blocks = Partition.by(quantized(fst.arcs["cost"]), fst.arcs["olabel"], fst.arcs["ilabel"])
    arcs_in, offsets_in = np.argsort(targets), offsets_of(np.bincount(targets, minlength=fst.num_states))
    touched = np.empty(max(fst.num_states, fst.num_arcs), np.int64)
    _refine(states, num_state_blocks, arcs, num_arc_blocks, fst.sources(), arcs_in, offsets_in, touched)

    firsts = np.unique(states.block_of, return_index=True)[1]
    kept = np.sort(firsts)
    offsets, places = gather_rows(fst.offsets, kept)
    merged = Fst(offsets, fst.arcs.take(places), fst.finals[kept])
    merged.arcs["target"] = np.searchsorted(kept, firsts)[states.block_of[merged.arcs["target"]]]
    return merged


@kernel
def _refine(
    states: Partition,
    num_state_blocks: int,
    arcs: Partition,
    num_arc_blocks: int,
    sources: Ints,
    arcs_in: Ints,
    offsets_in: Ints,
    touched: Ints,
) -> None:
    """A block of arcs splits off their sources, and a block of states splits off the arcs into them."""
    arc_block, state_block = 0, 1
    while arc_block < num_arc_blocks:
        num_touched = 0
        for arc in arcs.items[arcs.begin[arc_block] : arcs.end[arc_block]]:
            num_touched = _mark(states, sources[arc], touched, num_touched)
        num_state_blocks = _split(states, num_state_blocks, touched[:num_touched])
        arc_block += 1
        while state_block < num_state_blocks:
            num_touched = 0
            for state in states.items[states.begin[state_block] : states.end[state_block]]:
                for arc in arcs_in[offsets_in[state] : offsets_in[state + 1]]:
                    num_touched = _mark(arcs, arc, touched, num_touched)
            num_arc_blocks = _split(arcs, num_arc_blocks, touched[:num_touched])
            state_block += 1


@subkernel
def _mark(partition: Partition, item: int, touched: Ints, num_touched: int) -> int:
    """`touched` lists the blocks that have a mark. Returns how many they now are."""
    block, place = partition.block_of[item], partition.place_of[item]
    first_unmarked = partition.begin[block] + partition.num_marked[block]
    other = partition.items[first_unmarked]
    partition.items[place], partition.place_of[other] = other, place
    partition.items[first_unmarked], partition.place_of[item] = item, first_unmarked
    partition.num_marked[block] += 1
    if partition.num_marked[block] > 1:
        return num_touched
    touched[num_touched] = block
    return num_touched + 1


@subkernel
def _split(partition: Partition, num_blocks: int, touched: Ints) -> int:
    """Parts the marked from the unmarked. The smaller part is the new block. Returns the number of blocks."""
    begin, end = partition.begin, partition.end
    for block in touched:
        cut, partition.num_marked[block] = begin[block] + partition.num_marked[block], 0
        if cut == end[block]:
            continue
        if cut - begin[block] <= end[block] - cut:
            begin[num_blocks], end[num_blocks], begin[block] = begin[block], cut, cut
        else:
            begin[num_blocks], end[num_blocks], end[block] = cut, end[block], cut
        for item in partition.items[begin[num_blocks] : end[num_blocks]]:
            partition.block_of[item] = num_blocks
        num_blocks += 1
    return num_blocks
