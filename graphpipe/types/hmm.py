"""What a graph needs of a Kaldi model: its tree, its transitions, and the HMM of each phone in context."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .arrays import Flags, Floats, Ints, row_of_items
from .artifact import artifact

NO_PHONE = 0  # beyond the utterance
PDF_CLASS_KEY = -1
LEAF_KEY = -2
NO_PDF = -1
EXIT = -1
# The trees that can be built, by their width and centre.
WINDOW_NAMES = {(1, 0): "monophone", (2, 1): "left-biphone", (2, 0): "right-biphone", (3, 1): "triphone"}


class TreeNodes(NamedTuple):
    """Node 0 is the root, and each node comes after its parent.

    A node asks for the value of its key and goes on to `children[table[node] + value]`, or to `other[node]`
    if the value is past its table. In a leaf, `other` is the pdf, or NO_PDF.
    """

    key: Ints  # a place in the window, PDF_CLASS_KEY or LEAF_KEY
    other: Ints
    table: Ints  # offsets into `children`
    children: Ints


class ContextTree(NamedTuple):
    width: int
    centre: int
    nodes: TreeNodes

    @property
    def num_pdfs(self) -> int:
        return int(self.nodes.other[self.nodes.key == LEAF_KEY].max()) + 1


class HmmState(NamedTuple):
    """An emitting state of a topology."""

    forward_class: int
    self_loop_class: int
    destinations: tuple[int, ...]  # states of the same HMM, or EXIT


@dataclass(frozen=True)
class TransitionModel:
    """Transition-ids count from 1: row by row, one for each transition of the row's HMM state."""

    topologies: dict[int, tuple[HmmState, ...]]  # by phone
    rows: Ints  # phone, HMM state, forward pdf, self-loop pdf
    log_probs: Floats  # by transition-id

    @property
    def num_pdfs(self) -> int:
        return int(self.rows[:, 2:].max()) + 1

    @property
    def is_chain(self) -> bool:
        """Whether each phone can be passed in one frame, whose pdf class differs from that of later ones."""
        return all(
            EXIT in states[0].destinations
            and (len(states) > 1 or states[0].forward_class != states[0].self_loop_class)
            for states in self.topologies.values()
        )


@artifact
class Transitions(NamedTuple):
    """By transition-id. Element 0 stands for epsilon: it has no self-loop and costs nothing."""

    destination: Ints  # a state of the same HMM, or EXIT
    self_loop: Ints  # the id of the self-loop of the state that the transition leaves, or 0
    cost: Floats  # of a self-loop; of another transition, given that the state is left
    leaving_cost: Floats  # of not taking `self_loop`


@artifact
class Contexts(NamedTuple):
    """Neighbours that the tree never tells apart form a class."""

    left_class: Ints  # by phone
    right_class: Ints
    hmm: Ints  # by left class, phone and right class
    waits: Flags  # by left class and phone: the HMM depends on the next phone


@artifact
@dataclass(frozen=True)
class Hmms:
    """The distinct HMMs of a model, numbered from 1.

    HMM h has the states `offsets[h]:offsets[h + 1]`, of which the first is its entry. State s is left by the
    transition-ids `ids[id_offsets[s]:id_offsets[s + 1]]`. Self-loops are not among them.
    """

    window: tuple[int, int]  # the tree's width and centre
    phones: Ints
    contexts: Contexts
    offsets: Ints
    id_offsets: Ints
    ids: Ints
    transitions: Transitions
    num_pdfs: int
    is_chain: bool

    @property
    def num_transitions(self) -> int:
        return len(self.transitions.cost) - 1

    def describe(self) -> str:
        kind = f"{WINDOW_NAMES[self.window]}{' chain' * self.is_chain} model"
        return f"{kind} with {len(self.phones):,} phones and {self.num_pdfs:,} pdfs"

    @cached_property
    def branches(self) -> Flags:
        """By HMM: whether it is anything but one path through all its states, as that of silence often is."""
        hmm_of_state, state = row_of_items(self.offsets), row_of_items(self.id_offsets)
        hmm = hmm_of_state[state]
        following = np.where(state + 1 == self.offsets[hmm + 1], EXIT, state + 1 - self.offsets[hmm])
        strays = (self.transitions.destination[self.ids] != following) | (np.diff(self.id_offsets)[state] > 1)
        return np.bincount(hmm[strays], minlength=len(self.offsets) - 1) > 0
