"""The ends of words: chains without weights, with one state for each suffix and next state of G.

The final numbers of G's states and of chain states are known only once all trees are laid out. Until then
a target stands as `~n`, where n counts G's states first and the chain states after them.
"""

from graphpipe.kernels.arcs import set_arc
from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.kernels.pair_table import PairTable, home_slot, number_pair
from graphpipe.kernels.prefetch import AHEAD, prefetch
from graphpipe.types.arrays import Ints, Records
from graphpipe.types.fst import EPSILON

from .entries import NO_SUFFIX
from .trees import INSIDE_TREE, Trees


@kernel
def link_trees(
    trees: Trees, first_node: int, num_roots: int, suffixes: Ints, chains: PairTable, new_arcs: Records
) -> int:
    """Point the trees' arcs at their targets. Each new chain state puts its one arc in `new_arcs`."""
    first_new = chains.size[0]
    for index in range(len(trees.fst.arcs)):
        _prefetch_chains(trees, index, chains)
        arc, suffix = trees.fst.arcs[index], trees.suffix[index]
        if suffix == INSIDE_TREE:
            arc.target += first_node
            continue
        destination = arc.target
        while suffix != NO_SUFFIX:
            known = chains.size[0]
            chain = number_pair(chains, suffix, destination)
            arc.target = ~(num_roots + chain)
            if chain < known:
                break
            set_arc(new_arcs, chain - first_new, suffixes[suffix, 0], EPSILON, 0.0, destination)
            arc, suffix = new_arcs[chain - first_new], suffixes[suffix, 1]
        if suffix == NO_SUFFIX:
            arc.target = ~destination
    return chains.size[0] - first_new


@subkernel
def _prefetch_chains(trees: Trees, index: int, chains: PairTable) -> None:
    """A look-up reads a slot and then the pair that it names, so the two are asked for in turn."""
    far, near = index + 2 * AHEAD, index + AHEAD
    if far < len(trees.fst.arcs):
        prefetch(chains.slots, _slot_for(trees, far, chains))
        prefetch(chains.pairs, chains.slots[_slot_for(trees, near, chains)] - 1)


@subkernel
def _slot_for(trees: Trees, index: int, chains: PairTable) -> int:
    return home_slot(chains, trees.suffix[index], trees.fst.arcs[index].target) * (trees.suffix[index] >= 0)


@kernel
def resolve_targets(begin: int, end: int, arcs: Records, roots: Ints, first_chain: int) -> None:
    for index in range(begin, end):
        pending = ~arcs[index].target
        if pending >= 0:
            arcs[index].target = (
                roots[pending] if pending < len(roots) else first_chain + pending - len(roots)
            )
