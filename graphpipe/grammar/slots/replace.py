"""Replaces tags by copies of their slots, as `fstreplace --epsilon_on_replace` does."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from graphpipe.types.arrays import Ints, Records, offsets_of
from graphpipe.types.fst import EPSILON, NOT_FINAL, Fst, make_arcs

from .tags import NO_SLOT

# As the target of an arc in a stamp: the state that the copy returns to.
RETURN = -1


class Stamp(NamedTuple):
    """A slot laid out once. It has no final state: its last arcs lead to RETURN."""

    offsets: Ints
    arcs: Records
    owners: Ints  # by state: a number that its copies keep

    def relabelled(self, labels: Ints) -> "Stamp":
        arcs = self.arcs.copy()
        arcs["ilabel"], arcs["olabel"] = labels[arcs["ilabel"]], labels[arcs["olabel"]]
        return self._replace(arcs=arcs)


class Replaced(NamedTuple):
    fst: Fst
    owners: Ints  # by state


def return_states(fst: Fst, calls: Ints) -> dict[int, Ints]:
    """For each slot that is called, the states that follow its tag. Each needs a copy of its own."""
    rows = np.flatnonzero(calls != NO_SLOT)
    slots, targets = calls[rows], fst.arcs["target"][rows]
    return {slot: np.unique(targets[slots == slot]) for slot in np.unique(slots).tolist()}


def replaced(fst: Fst, calls: Ints, stamps: Mapping[int, Stamp], owner: int) -> Replaced:
    """States keep their numbers and belong to `owner`. A tag becomes an epsilon arc into a copy."""
    returns = return_states(fst, calls)
    num_arcs = fst.num_arcs + sum(len(states) * len(stamps[slot].arcs) for slot, states in returns.items())
    size = fst.num_states + sum(len(states) * len(stamps[slot].owners) for slot, states in returns.items())
    result = Fst.with_room(size, num_arcs)
    owners = np.full(size, owner, np.int32)
    begin, rows = fst.num_states, np.flatnonzero(calls != NO_SLOT)
    result.offsets[: begin + 1], result.finals[:begin], result.finals[begin:] = (
        fst.offsets,
        fst.finals,
        NOT_FINAL,
    )
    _fields(result.arcs)[: fst.num_arcs] = _fields(fst.arcs)
    for slot, states in returns.items():
        stamp, own_rows = stamps[slot], rows[calls[rows] == slot]
        starts = begin + len(stamp.owners) * np.arange(len(states), dtype=np.int32)
        tags = fst.arcs[own_rows]
        result.arcs[own_rows] = make_arcs(
            EPSILON, EPSILON, tags["cost"], starts[states.searchsorted(tags["target"])]
        )
        _stamp_copies(stamp, starts, states, result)
        end = begin + len(states) * len(stamp.owners)
        owners[begin:end] = np.tile(stamp.owners, len(states))
        begin = end
    return Replaced(result, owners)


def _stamp_copies(stamp: Stamp, starts: Ints, returns: Ints, result: Fst) -> None:
    begin, count = starts[0], len(starts)
    first_arcs = result.offsets[begin] + len(stamp.arcs) * np.arange(count)
    offsets = first_arcs[:, None] + stamp.offsets[1:]
    result.offsets[begin + 1 : begin + 1 + offsets.size] = offsets.ravel()
    copies = result.arcs[first_arcs[0] : offsets[-1, -1]].reshape(count, -1)
    _fields(copies)[:] = _fields(stamp.arcs)
    copies["target"] += starts[:, None]
    copies["target"][:, stamp.arcs["target"] == RETURN] = returns[:, None]


def _fields(arcs: Records) -> Ints:
    """NumPy copies records field by field, and plain numbers much faster."""
    return arcs.view(np.int32).reshape(*arcs.shape, 4)


def stamp_of(fst: Fst, owners: Ints, owner: int, marks: Sequence[int] | None) -> Stamp:
    """`marks` are the labels to output on the way in and on the way out."""
    arcs, sources, finals = fst.arcs.copy(), fst.sources(), np.flatnonzero(np.isfinite(fst.finals))
    exits = make_arcs(EPSILON, marks[1] if marks else EPSILON, fst.finals[finals], RETURN)
    if marks:
        arcs["target"] += 1
        arcs = np.concatenate([make_arcs(EPSILON, marks[0], 0, 1), arcs, exits])
        sources, owners = np.concatenate([[0], sources + 1, finals + 1]), np.insert(owners, 0, owner)
    else:
        # Where a phrase can only end, its last word returns at once, which saves a decoder an epsilon.
        goes_on = np.diff(fst.offsets) > 0
        numbers = np.where(goes_on, offsets_of(goes_on)[:-1], RETURN)
        arcs["cost"] += np.where(goes_on, 0, fst.finals)[arcs["target"]]
        arcs["target"] = numbers[arcs["target"]]
        arcs = np.concatenate([arcs, exits[goes_on[finals]]])
        sources, owners = numbers[np.concatenate([sources, finals[goes_on[finals]]])], owners[goes_on]
    grouped = Fst.from_arcs(sources, arcs, np.full(len(owners), NOT_FINAL))
    return Stamp(grouped.offsets, grouped.arcs, owners)
