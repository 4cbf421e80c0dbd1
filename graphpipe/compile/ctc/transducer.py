"""T as a graph. No build needs it, but users who compose with OpenFst do."""

import numpy as np

from graphpipe.errors import LimitError
from graphpipe.types.arrays import Ints
from graphpipe.types.fst import EPSILON, Fst, make_arcs
from graphpipe.types.tokens import Tokens

from .expand import expand
from .shapes import SHAPES, TopologyName

MAX_ARCS = 200_000_000


def topology_fst(topology: TopologyName, tokens: Tokens, disambiguation_labels: Ints) -> Fst:
    """The TLG of an LG that outputs any tokens and disambiguation symbols. Sorted by output label."""
    labels = np.array(list(tokens.labels.values()))
    if SHAPES[topology].exact and len(labels) * (len(labels) + 1) > MAX_ARCS:
        raise LimitError(
            f"The {topology} T for {len(labels):,} tokens would have more than {MAX_ARCS:,} arcs.",
            "Do not ask for T: the graph is built without it.",
        )
    loops = np.concatenate([make_arcs(EPSILON, disambiguation_labels, 0, 0), make_arcs(labels, labels, 0, 0)])
    any_tokens = Fst.from_arcs(np.zeros(len(loops)), loops, [0])
    fst = expand(any_tokens, topology, tokens.blank_label, use_epsilons=False).collect()
    arcs, numbers = fst.arcs, np.arange(fst.num_states)
    if SHAPES[topology].blank_loops:  # the loop before a token is numbered first
        numbers[[-2, -1]] = numbers[[-1, -2]]
    arcs["target"] = numbers[arcs["target"]]
    # Of the arcs without output, a blank comes first and an epsilon last.
    order = np.lexsort((arcs["ilabel"] == EPSILON, arcs["ilabel"] != tokens.blank_label, arcs["olabel"]))
    return Fst.from_arcs(numbers[fst.sources()[order]], arcs[order], fst.finals)
