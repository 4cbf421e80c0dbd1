"""L as a graph, for the routes and the users that compose it."""

import numpy as np
from numpy.typing import ArrayLike

from graphpipe.types.arrays import offsets_of, row_of_items
from graphpipe.types.fst import EPSILON, NOT_FINAL, Fst, make_arcs
from graphpipe.types.lexicon import Spellings

from .ranking import ambiguity_marks


def lexicon_fst(spellings: Spellings, loop_inputs: ArrayLike = (), loop_outputs: ArrayLike = ()) -> Fst:
    """A loop through state 0 for each spelling, with its word and cost on the first arc.

    State 0 also has the given one-arc loops, which let G's disambiguation symbols through.
    Sorted by output label.
    """
    spelling, position = row_of_items(spellings.offsets), np.arange(len(spellings.labels))
    is_first = position == spellings.offsets[spelling]
    is_last = position == spellings.offsets[spelling + 1] - 1
    state_before = position - spelling
    arcs = make_arcs(
        spellings.labels,
        np.where(is_first, spellings.word[spelling], EPSILON),
        np.where(is_first, spellings.cost[spelling], 0),
        np.where(is_last, 0, state_before + 1),
    )
    loops = make_arcs(loop_inputs, loop_outputs, 0, 0)
    sources = np.concatenate([np.where(is_first, 0, state_before), np.zeros(len(loops), np.int64)])
    finals = np.full(len(arcs) - len(spellings.word) + 1, NOT_FINAL)
    finals[0] = 0
    return Fst.from_arcs(sources, np.concatenate([arcs, loops], dtype=arcs.dtype), finals).sorted_by("olabel")


def with_disambiguation(spellings: Spellings, backoff_label: int) -> Spellings:
    """End each ambiguous spelling with #1, #2 and so on, whose labels follow that of #0."""
    marks = ambiguity_marks(spellings)
    marked = np.flatnonzero(marks)
    labels = np.insert(spellings.labels, spellings.offsets[marked + 1], backoff_label + marks[marked])
    return spellings._replace(offsets=spellings.offsets + offsets_of(marks > 0), labels=labels)
