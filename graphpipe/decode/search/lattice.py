"""The words behind the hypotheses: a graph whose nodes point back in time, and come after what they point to.

A node is a symbol after the node `previous`, or a join: two pasts with the same future. Following
`previous` alone gives the best path to a node.
"""

import numpy as np

from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.types.arrays import Records

from .state import NONE, Record, Workspace

BEGINNING = 0
JOIN = -1
# Hypotheses that differ only in their LM history end the same word at about the same point of a frame.
_RECENT = 6
LATTICE_NODE = np.dtype(
    (
        np.record,
        [
            ("symbol", "<i4"),
            ("previous", "<i4"),
            ("other", "<i4"),  # of a join: the dearer past
            ("cost", "<f4"),  # of a join: how much dearer; of a symbol: its weakest frame's
            ("start", "<i4"),
            ("previous_end", "<i4"),
            # Scratch space for the passes over the lattice.
            ("slack", "<f4"),  # what the best path through the node costs more than the best of all
            ("following", "<i4"),  # the next node of that path
            ("mark", "<i4"),
        ],
    )
)


@subkernel
def add_symbol(work: Workspace, symbol: int, hypothesis: Record) -> int:
    count = work.status[0].num_nodes
    for recent in range(count - 1, max(count - _RECENT, BEGINNING), -1):
        node = work.lattice[recent]
        if node.symbol == symbol and node.previous == hypothesis.history and _has_times(node, hypothesis):
            return recent
    index = _add_node(work, symbol, hypothesis.history, hypothesis.doubt)
    work.lattice[index].start, work.lattice[index].previous_end = hypothesis.start, hypothesis.previous_end
    return index


@subkernel
def _has_times(node: Record, hypothesis: Record) -> bool:
    is_same = node.start == hypothesis.start and node.previous_end == hypothesis.previous_end
    return is_same and node.cost == hypothesis.doubt


@subkernel
def join(work: Workspace, better: int, worse: int, difference: float) -> int:
    """A node for both pasts, or the better one if the other adds no words of its own."""
    kept, lost = work.lattice[better], work.lattice[worse]
    if better == worse or (kept.symbol == JOIN and kept.previous == worse):
        return better
    if kept.symbol == lost.symbol != JOIN and kept.previous == lost.previous:
        return better
    index = _add_node(work, JOIN, better, difference)
    work.lattice[index].other = worse
    return index


@subkernel
def _add_node(work: Workspace, symbol: int, previous: int, cost: float) -> int:
    """The last node is spare: it takes what there is no room for, until the frame is done again."""
    status = work.status[0]
    index = status.num_nodes
    if index + 1 < len(work.lattice):
        status.num_nodes += 1
    else:
        status.lattice_is_full = True
    node = work.lattice[index]
    node.symbol, node.previous, node.cost = symbol, previous, cost
    return index


@subkernel
def find_slacks(lattice: Records, beam: float) -> None:
    """From the nodes whose slack is 0, backward. Slacks above the beam stay infinite."""
    for index in range(len(lattice) - 1, BEGINNING, -1):
        node = lattice[index]
        if node.slack <= beam:
            _lower_slack(lattice[node.previous], node.slack, index)
            if node.symbol == JOIN and node.slack + node.cost <= beam:
                _lower_slack(lattice[node.other], node.slack + node.cost, index)


@subkernel
def _lower_slack(node: Record, slack: float, following: int) -> None:
    if slack < node.slack:
        node.slack, node.following = slack, following


@kernel
def prune_lattice(work: Workspace, beam: float, first: int) -> None:
    """Keep the paths from the node `first`, which becomes the beginning, that a hypothesis may need."""
    status = work.status[0]
    lattice, active = work.lattice[: status.num_nodes], work.active[: status.num_active]
    for node in lattice:
        node.slack, node.mark = np.inf, NONE
    for hypothesis in active:
        lattice[hypothesis.history].slack = 0
    find_slacks(lattice, beam)
    _number_kept_nodes(lattice, beam, first)
    status.num_active = 0
    for hypothesis in active:
        hypothesis.history = lattice[hypothesis.history].mark
        if hypothesis.history != NONE:
            active[status.num_active] = hypothesis
            status.num_active += 1
    status.num_nodes = BEGINNING + 1
    for node in lattice[first + 1 :]:
        if node.mark == status.num_nodes:
            lattice[status.num_nodes] = node
            status.num_nodes += 1


@subkernel
def _number_kept_nodes(lattice: Records, beam: float, first: int) -> None:
    """Each node's mark becomes its new place. A join that has lost its other past takes that of its best."""
    lattice[first].mark, count = BEGINNING, BEGINNING + 1
    for node in lattice[first + 1 :]:
        node.previous = lattice[node.previous].mark
        if node.slack > beam or node.previous == NONE:
            continue
        if node.symbol == JOIN:
            node.other = lattice[node.other].mark
        if node.symbol == JOIN and (node.other == NONE or node.slack + node.cost > beam):
            node.mark = node.previous
        else:
            node.mark, count = count, count + 1
