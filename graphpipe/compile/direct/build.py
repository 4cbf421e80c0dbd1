"""Joins the trees and the chains into LG."""

from collections.abc import Generator
from functools import partial

import numpy as np

from graphpipe.kernels.pair_table import PairTable
from graphpipe.parallel import even_spans, for_each_span, ordered_map, run_ahead
from graphpipe.progress import with_progress
from graphpipe.types.arrays import GrowingArray, check_id_range
from graphpipe.types.fst import ARC, NOT_FINAL, Fst, join_blocks
from graphpipe.types.lexicon import Lexicon

from .chains import link_trees, resolve_targets
from .entries import check_field_range, index_spellings
from .trees import grow_trees

# More than LG usually has for each arc of G. Unused room costs nothing, and too little only a copy.
_STATES_PER_ARC, _ARCS_PER_ARC = 1, 3


def build_directly(grammar: Fst, lexicon: Lexicon) -> Fst:
    """Any G will do. The result is linear in G's size, and the same for any number of threads."""
    check_field_range(int(np.diff(grammar.offsets).max()), "arcs from one state of G")
    dictionary = index_spellings(lexicon.spellings, len(lexicon.words))
    roots = GrowingArray(np.int32, room=grammar.num_states)
    chain_arcs = GrowingArray(ARC, room=grammar.num_arcs)

    def blocks() -> Generator[Fst, None, None]:
        chains, num_nodes = PairTable.empty(grammar.num_states), 0
        grown = ordered_map(partial(grow_trees, dictionary=dictionary), grammar.stream().blocks())
        for trees, tokens in with_progress(grown, "spelling G"):
            chains, new_arcs = chains.with_room(tokens), np.empty(tokens, ARC)
            count = link_trees(trees, num_nodes, grammar.num_states, dictionary.suffixes, chains, new_arcs)
            chain_arcs.append(new_arcs[:count])
            roots.append(trees.roots + num_nodes)
            num_nodes += trees.fst.num_states
            check_id_range(num_nodes + len(chain_arcs), "states of LG")
            yield trees.fst
        del chains
        for begin, end in even_spans(0, len(chain_arcs)):
            yield Fst(
                np.arange(end - begin + 1), chain_arcs.items[begin:end], np.full(end - begin, NOT_FINAL)
            )

    lg = join_blocks(
        run_ahead(blocks()), _STATES_PER_ARC * grammar.num_arcs, _ARCS_PER_ARC * grammar.num_arcs
    )
    first_chain = lg.num_states - len(chain_arcs)
    for_each_span(resolve_targets, even_spans(0, lg.num_arcs), lg.arcs, roots.items, first_chain)
    return lg
