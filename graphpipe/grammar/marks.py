"""The finished G with its slots marked, for a search that reports them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from graphpipe.notes import warn
from graphpipe.types.fst import EPSILON, NOT_FINAL, Fst, make_arcs
from graphpipe.types.lexicon import Lexicon, Spellings

from .provenance import Provenance
from .slots.tags import marks_of


@dataclass(frozen=True)
class MarkedGrammar:
    """G after all refiners. Arcs without input write `<NAME>` and `</NAME>` around each slot's words."""

    fst: Fst
    lexicon: Lexicon
    backoff_state: int | None
    marks: tuple[str, ...]  # for each slot, its opening mark and then its closing one
    spoken: Sequence[str] = ()  # by word: the text that a result has for it


def with_marks(provenance: Provenance, lexicon: Lexicon) -> MarkedGrammar:
    """G's states and words keep their numbers, and each sentence keeps its cost."""
    G, slots = provenance.fst, provenance.slots
    marks = tuple(mark for name in slots.names for mark in marks_of(name)) if slots else ()
    if slots and not slots.marks:
        if provenance.added_by("plugin").any():
            warn("slots", "A plugin rebuilt a part of G. To have slots reported there, set mark_slots=true.")
        lexicon = lexicon.extended(marks, Spellings.of([], []))
        G = _marked(provenance, lexicon)
    return MarkedGrammar(G, lexicon, provenance.backoff_state, marks)


def _marked(provenance: Provenance, lexicon: Lexicon) -> Fst:
    """Each arc from one nesting to another is led through a chain of new states that write the marks."""
    assert provenance.slots
    G, nestings = provenance.fst, provenance.slot_nestings
    arcs, num_states, chains = G.arcs.copy(), G.num_states, []
    left, entered = nestings[G.sources()], nestings[arcs["target"]]
    crossing = np.flatnonzero(left != entered)
    crossing = crossing[np.lexsort((left[crossing], entered[crossing]))]
    is_first = (np.diff(left[crossing]) != 0) | (np.diff(entered[crossing]) != 0)
    for rows in filter(len, np.split(crossing, np.flatnonzero(is_first) + 1)):
        marks = _marks_between(*map(provenance.slots.names_in, (left[rows[0]], entered[rows[0]])))
        targets, chain_of_row = np.unique(arcs["target"][rows], return_inverse=True)
        states = num_states + np.arange(len(targets) * len(marks)).reshape(len(targets), -1)
        onward = np.column_stack([states[:, 1:], targets])
        chains.append(make_arcs(EPSILON, lexicon.words.lookup(marks), 0, onward))
        arcs["target"][rows] = states[chain_of_row, 0]
        num_states += states.size
    added = num_states - G.num_states
    offsets = np.concatenate([G.offsets, G.num_arcs + 1 + np.arange(added)])
    finals = np.pad(G.finals, (0, added), constant_values=NOT_FINAL)
    return Fst(offsets, np.concatenate([arcs, *chains]), finals)


def _marks_between(left: list[str], entered: list[str]) -> list[str]:
    shared = min(len(left), len(entered))
    while left[:shared] != entered[:shared]:
        shared -= 1
    closing = [marks_of(name)[1] for name in reversed(left[shared:])]
    return closing + [marks_of(name)[0] for name in entered[shared:]]
