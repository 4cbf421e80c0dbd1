"""T as a graph. No build needs it, but users who compose with OpenFst do."""

import numpy as np

from graphpipe.errors import LimitError
from graphpipe.types.arrays import Ints, Records
from graphpipe.types.fst import EPSILON, NOT_FINAL, Fst, make_arcs
from graphpipe.types.tokens import Tokens

from .shapes import SHAPES, Shape, TopologyName

MAX_ARCS = 200_000_000
_Part = tuple[Ints | int, Records]


def topology_fst(topology: TopologyName, tokens: Tokens, disambiguation_labels: Ints) -> Fst:
    """From frames to tokens, with loops that write the disambiguation symbols. Sorted by output label.

    State n, from 1, is that of the n-th token that is not the blank.
    """
    shape, blank = SHAPES[topology], tokens.blank_label
    labels = np.setdiff1d(np.arange(1, len(tokens.names) + 1), blank)
    finals = np.full(1 + len(labels) * shape.token_states + 2 * shape.blank_states, NOT_FINAL)
    resting = np.arange(len(finals) if shape.exact else 1)
    finals[resting] = 0
    if len(resting) * len(labels) > MAX_ARCS:
        raise LimitError(
            f"The {topology} T for {len(labels):,} tokens would have more than {MAX_ARCS:,} arcs.",
            "Do not ask for T: the graph is built without it.",
        )
    parts = _exact_arcs(shape, labels, blank) if shape.exact else _hub_arcs(shape, labels, blank)
    loops = make_arcs(EPSILON, disambiguation_labels, 0, resting[:, None])
    parts.append((loops["target"], loops))
    sources = np.concatenate([np.broadcast_to(source, len(arcs)) for source, arcs in parts])
    arcs = np.concatenate([arcs for _, arcs in parts], dtype=loops.dtype)
    return Fst.from_arcs(sources, arcs, finals).sorted_by("olabel")


def _exact_arcs(shape: Shape, labels: Ints, blank: int) -> list[_Part]:
    states = np.arange(len(labels) + 1)
    sources, targets = np.nonzero(states[:, None] != states[1:])
    parts: list[_Part] = [
        (states, make_arcs(blank, EPSILON, 0, np.zeros_like(states))),
        (sources, make_arcs(labels[targets], labels[targets], 0, targets + 1)),
    ]
    return [*parts, (states[1:], make_arcs(labels, EPSILON, 0, states[1:]))] if shape.repeats else parts


def _hub_arcs(shape: Shape, labels: Ints, blank: int) -> list[_Part]:
    states = np.arange(1, len(labels) + 1) * shape.token_states
    before, after = (len(labels) + 1, len(labels) + 2) if shape.blank_states else (0, 0)
    parts: list[_Part] = [
        (before, make_arcs(blank, EPSILON, 0, before)),
        (before, make_arcs(labels, labels, 0, states)),
    ]
    if shape.token_states:
        parts.append((states, make_arcs(labels, EPSILON, 0, states)))
        parts.append((states, make_arcs(EPSILON, EPSILON, 0, np.full_like(states, after))))
    if shape.blank_states:
        parts.append((0, make_arcs(EPSILON, EPSILON, 0, before)))
        parts.append((after, make_arcs([blank, EPSILON], EPSILON, 0, [after, 0])))
    return parts
