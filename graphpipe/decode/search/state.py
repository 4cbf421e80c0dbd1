"""What the kernels of the search read, and what they keep between calls."""

from typing import Any, NamedTuple

import numpy as np

from graphpipe.kernels.jit import subkernel
from graphpipe.types.arrays import Bytes, Floats, Ints, Records

from .bias import Bias
from .network import Network

NONE = -1

# One element of a record array.
Record = Any

HYPOTHESIS = np.dtype(
    (
        np.record,
        [
            # Hypotheses that agree in these five have the same future.
            ("state", "<i4"),
            # The node of the word's tokens so far. Once the word is known, `state` is the arc's target, and
            # this is the complement of the place of its next label.
            ("place", "<i4"),
            ("token", "<i4"),  # the column that may repeat, or NONE
            ("caller", "<i4"),  # in a request's network: the state of the main one to return to; else NONE
            ("match", "<i4"),  # the node of the hotwords' automaton
            ("cost", "<f4"),  # above the frame's best
            ("acoustic_cost", "<f4"),  # above that of the frames' best tokens
            ("look_ahead", "<f4"),  # the part of the cost that the word's end takes back
            ("allowance", "<f4"),  # widens its beam while it follows a word that will gain
            ("begin", "<i4"),  # the span of the arcs that are left; the symbol, once the word is known
            ("end", "<i4"),
            ("depth", "<i4"),  # the number of the word's tokens so far
            (
                "continuing",
                "<i4",
            ),  # nodes of the hotwords' tokens: in a phrase that has begun, and in a new one
            ("opening", "<i4"),
            ("history", "<i4"),  # the lattice node of the words before this one
            ("start", "<i4"),  # the word's first frame
            ("previous_end", "<i4"),  # the frame after the previous word's last
            ("last_end", "<i4"),  # the frame after the last token, other than a separator
            ("doubt", "<f4"),  # the cost of the word's weakest frame
            ("slot", "<i4"),  # in the hash table
            ("is_in_pieces", "<i4"),  # between two pieces of an unknown word
            ("has_epsilons_due", "<i4"),
        ],
    )
)

STATUS = np.dtype(
    (
        np.record,
        [
            ("acoustic_cost", "<f8"),  # of the frames' best tokens
            ("cost", "<f8"),  # of the best active hypothesis, above that
            ("beam", "<f8"),  # as the limits on the number of hypotheses have moved it
            ("best", "<f8"),  # of the hypotheses that are being made
            ("allowance", "<f8"),  # the most by which that lets an active one pass the best
            ("frame_cost", "<f8"),  # of the frame's best token
            ("frame", "<i8"),
            ("num_active", "<i8"),
            ("num_next", "<i8"),
            ("num_nodes", "<i8"),
            ("has_epsilons_due", "?"),
            ("is_after_blank", "?"),  # the last frame held nothing else
            ("table_is_full", "?"),
            ("lattice_is_full", "?"),
        ],
    ),
    align=True,
)


class Topology(NamedTuple):
    blank: int  # a column, as is the separator
    separator: int  # or NONE
    separator_repeats: bool  # it may stand anywhere between words
    may_end_open: bool  # the last word needs none after it
    tokens_repeat: bool  # a token may last for several frames
    is_exact: bool  # a doubled token needs a blank between
    labels: Ints  # by column: the label that spellings have for it
    marks: Ints  # the columns of punctuation that pass like blanks
    tags: Ints  # the other columns that do


class Graph(NamedTuple):
    main: Network
    topology: Topology
    request: Network  # the phrases of the run-time slots, and the hotwords' new words
    starts: Ints  # in `request`: of each slot, and last of the new words; NONE where there is nothing
    bias: Bias


class Workspace(NamedTuple):
    status: Records  # one STATUS
    active: Records
    next: Records
    slots: Ints  # the hash table of `next`
    lattice: Records
    costs: Floats  # of the frame's columns
    columns: Ints  # those worth trying


@subkernel
def network_of(graph: Graph, hypothesis: Record) -> Network:
    return graph.main if hypothesis.caller == NONE else graph.request


class Spoken(NamedTuple):
    """A kernel can return a part of an array only inside a tuple."""

    text: Bytes


@subkernel
def spoken(graph: Graph, symbol: int) -> Spoken:
    """In the lattice, the request's symbols are numbered after the main network's."""
    network = graph.main
    if symbol >= len(network.symbols):
        network, symbol = graph.request, symbol - len(network.symbols)
    return Spoken(network.text[network.symbols[symbol].first_byte : network.symbols[symbol + 1].first_byte])
