"""Replaces arcs by copies of the graphs that they call, as `fstreplace --epsilon_on_replace` does.

`calls` gives, for each arc, the number of the graph that it calls, or NO_CALL. Arcs do not stay sorted.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from graphpipe.types.arrays import Ints, offsets_of
from graphpipe.types.fst import EPSILON, NOT_FINAL, Fst, make_arcs

NO_CALL = -1
# As the target of a callee's arc: the state that its copy returns to.
RETURN = -1


class Callee(NamedTuple):
    """A graph ready to be copied. It has no final state: its last arcs lead to RETURN."""

    fst: Fst
    owners: Ints  # by state: a number that its copies keep


def callee_of(fst: Fst, owners: Ints, owner: int, marks: Sequence[int] | None) -> Callee:
    """`marks` are labels to output on the call and on the return. They add a state, which is `owner`'s."""
    arcs, sources, finals = fst.arcs.copy(), fst.sources(), np.flatnonzero(np.isfinite(fst.finals))
    exits = make_arcs(EPSILON, marks[1] if marks else EPSILON, fst.finals[finals], RETURN)
    if marks:
        arcs["target"] += 1
        arcs = np.concatenate([make_arcs(EPSILON, marks[0], 0, 1), arcs, exits])
        sources, owners = np.concatenate([[0], sources + 1, finals + 1]), np.insert(owners, 0, owner)
    else:
        # Where a path can only end, its last arc returns at once, which saves a decoder an epsilon.
        goes_on = np.diff(fst.offsets) > 0
        numbers = np.where(goes_on, offsets_of(goes_on)[:-1], RETURN)
        arcs["cost"] += np.where(goes_on, 0, fst.finals)[arcs["target"]]
        arcs["target"] = numbers[arcs["target"]]
        arcs = np.concatenate([arcs, exits[goes_on[finals]]])
        sources, owners = numbers[np.concatenate([sources, finals[goes_on[finals]]])], owners[goes_on]
    return Callee(Fst.from_arcs(sources, arcs, np.full(len(owners), NOT_FINAL)), owners)


def return_states(fst: Fst, calls: Ints) -> dict[int, Ints]:
    """For each graph that is called, the targets of its calls. Each needs a copy of its own."""
    places = np.flatnonzero(calls != NO_CALL)
    called, targets = calls[places], fst.arcs["target"][places]
    return {index: np.unique(targets[called == index]) for index in np.unique(called).tolist()}


def replaced(fst: Fst, calls: Ints, callees: Mapping[int, Callee], owner: int) -> tuple[Fst, Ints]:
    """A call becomes an epsilon into a copy. Old states keep their numbers. Also gives each state's owner."""
    returns = return_states(fst, calls)
    num_states = fst.num_states + sum(len(own) * callees[one].fst.num_states for one, own in returns.items())
    num_arcs = fst.num_arcs + sum(len(own) * callees[one].fst.num_arcs for one, own in returns.items())
    result, owners = Fst.with_room(num_states, num_arcs), np.full(num_states, owner, np.int32)
    begin, all_places = fst.num_states, np.flatnonzero(calls != NO_CALL)
    result.finals[:begin], result.finals[begin:] = fst.finals, NOT_FINAL
    _write_copies(fst, 0, 1, result)
    for index, states in returns.items():
        callee, places = callees[index], all_places[calls[all_places] == index]
        end = begin + len(states) * callee.fst.num_states
        starts = np.arange(begin, end, callee.fst.num_states, dtype=np.int32)
        entered = starts[states.searchsorted(fst.arcs["target"][places])]
        result.arcs[places] = make_arcs(EPSILON, EPSILON, fst.arcs["cost"][places], entered)
        targets = _write_copies(callee.fst, begin, len(states), result)
        targets += starts[:, None]
        targets[:, callee.fst.arcs["target"] == RETURN] = states[:, None]
        owners[begin:end], begin = np.tile(callee.owners, len(states)), end
    return result, owners


def _write_copies(fst: Fst, first_state: int, count: int, result: Fst) -> Ints:
    """Returns a view of the copies' targets, still those of `fst`, with a row for each copy."""
    first_arcs = result.offsets[first_state] + fst.num_arcs * np.arange(count)
    offsets = (first_arcs[:, None] + fst.offsets[1:]).ravel()
    result.offsets[first_state + 1 :][: len(offsets)] = offsets
    copies = result.arcs[first_arcs[0] : offsets[-1]].reshape(count, fst.num_arcs)
    # As plain bytes, because NumPy copies records field by field.
    copies.view(np.uint8)[:] = fst.arcs.view(np.uint8)
    return copies["target"]
