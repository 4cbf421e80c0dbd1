"""Expands LG into HCLG."""

import numpy as np

from graphpipe.compile.direct.build import build_directly
from graphpipe.fst.local_epsilons import without_local_epsilons
from graphpipe.kernels.jit import kernel
from graphpipe.parallel import even_spans, for_each_span
from graphpipe.types.arrays import Floats, Ints, Records, gather_rows, row_of_items
from graphpipe.types.fst import Fst, FstStream
from graphpipe.types.hmm import Hmms
from graphpipe.types.lexicon import Lexicon, Spellings
from graphpipe.types.symbols import Symbols

from .branching import splice_branching
from .context import add_context
from .self_loops import add_self_loops


def expand_hmms(lg: Fst, hmms: Hmms, self_loop_scale: float) -> FstStream:
    """The equivalent of Kaldi's HCLG, from an LG whose input labels are phones plus one. It is not sorted."""
    graph = add_context(lg, hmms.contexts)
    graph = splice_branching(graph, hmms)
    graph = without_local_epsilons(graph)
    graph = _spell_hmms(graph, hmms)
    return add_self_loops(graph, hmms.transitions, self_loop_scale)


def _spell_hmms(clg: Fst, hmms: Hmms) -> Fst:
    """H is to CLG what L is to G, so HMMs share their first and last states as words share tokens."""
    num_labels = len(hmms.branches) + hmms.num_transitions + 1
    spellings = _spellings(hmms)
    if np.diff(spellings.offsets).max() > 1:
        return build_directly(clg, Lexicon(Symbols(tuple(map(str, range(num_labels)))), spellings))
    ids, costs = np.zeros(num_labels, np.int32), np.zeros(num_labels, np.float32)
    ids[spellings.word], costs[spellings.word] = spellings.labels, spellings.cost
    for_each_span(_relabel, even_spans(0, clg.num_arcs), clg.arcs, ids, costs)
    return clg


def _spellings(hmms: Hmms) -> Spellings:
    """The transition-ids of each HMM that is one path, and of each label that `splice_branching` adds."""
    linear = np.flatnonzero(~hmms.branches)[1:].astype(np.int32)
    offsets, items = gather_rows(hmms.id_offsets[hmms.offsets], linear)
    ids = hmms.ids[items]
    costs = np.bincount(row_of_items(offsets), hmms.transitions.cost[ids], len(linear)).astype(np.float32)
    single = np.arange(1, hmms.num_transitions + 1)
    spliced = Spellings.of(len(hmms.branches) + single, single[:, None].tolist())
    return Spellings(linear, offsets, ids, costs).followed_by(spliced)


@kernel
def _relabel(begin: int, end: int, arcs: Records, ids: Ints, costs: Floats) -> None:
    for index in range(begin, end):
        arc = arcs[index]
        arc.cost += costs[arc.ilabel]
        arc.ilabel = ids[arc.ilabel]
