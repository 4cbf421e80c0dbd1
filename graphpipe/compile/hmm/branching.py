"""HMMs with skips or cycles are not one string of transitions, so they get states of their own."""

import numpy as np

from graphpipe.types.arrays import check_id_range, gather_rows, row_of_items
from graphpipe.types.fst import EPSILON, NOT_FINAL, Fst, join_blocks, make_arcs
from graphpipe.types.hmm import EXIT, Hmms


def splice_branching(clg: Fst, hmms: Hmms) -> Fst:
    """Each arc of such an HMM becomes an epsilon to a copy of it, which arcs with the same target share.

    The copy reads transition-id t as the label `len(hmms.branches) + t`. CLG's arcs are changed in place.
    """
    places = np.flatnonzero(hmms.branches[clg.arcs["ilabel"]])
    if not len(places):
        return clg
    keys = clg.arcs["target"][places].astype(np.int64) << 32 | clg.arcs["ilabel"][places]
    copies, copy_of_arc = np.unique(keys, return_inverse=True)
    state_offsets, states = gather_rows(hmms.offsets, copies & 0xFFFFFFFF)
    check_id_range(clg.num_states + len(states), "states of HCLG")
    entries = clg.num_states + state_offsets
    clg.arcs["ilabel"][places], clg.arcs["target"][places] = EPSILON, entries[copy_of_arc]

    offsets, items = gather_rows(hmms.id_offsets, states)
    ids, copy = hmms.ids[items], row_of_items(offsets[state_offsets])
    destinations = hmms.transitions.destination[ids]
    targets = np.where(destinations == EXIT, copies[copy] >> 32, entries[copy] + destinations)
    arcs = make_arcs(len(hmms.branches) + ids, EPSILON, hmms.transitions.cost[ids], targets)
    inside = Fst(offsets, arcs, np.full(len(states), NOT_FINAL))
    return join_blocks([clg, inside], clg.num_states + len(states), clg.num_arcs + len(arcs))
