"""The hypotheses of the next frame. Of those with the same future, all but the best go to the lattice."""

import numpy as np

from graphpipe.kernels.jit import subkernel
from graphpipe.kernels.pair_table import first_slot

from .lattice import join
from .state import Record, Workspace

_MIX = np.uint64(0x100000001B3)


@subkernel
def draft(work: Workspace, source: Record) -> Record:
    """A copy to change and then to `offer`, in the place where it stays if it is new."""
    work.next[work.status[0].num_next] = source
    return work.next[work.status[0].num_next]


@subkernel
def is_in_beam(work: Workspace, hypothesis: Record, more: float) -> bool:
    """Whether it is, if it costs so much more."""
    cost = hypothesis.cost + more - hypothesis.allowance
    return cost <= work.status[0].best + work.status[0].beam and cost < np.inf


@subkernel
def offer(work: Workspace, new: Record) -> None:
    status = work.status[0]
    if not is_in_beam(work, new, 0.0):
        return
    status.best = min(status.best, new.cost)
    slot = first_slot(work.slots, _key_of(new))
    while _is_taken(work, slot):
        if _has_same_future(work.next[work.slots[slot]], new):
            _merge(work, work.next[work.slots[slot]], new)
            return
        slot = (slot + 1) & (len(work.slots) - 1)
    if status.num_next + 1 == len(work.next):
        status.table_is_full = True
        return
    new.slot, work.slots[slot] = slot, status.num_next
    status.num_next += 1
    status.has_epsilons_due |= new.has_epsilons_due != 0


@subkernel
def _key_of(hypothesis: Record) -> np.uint64:
    key = np.uint64(hypothesis.state) * _MIX + np.uint64(hypothesis.place)
    key = (key * _MIX + np.uint64(hypothesis.token)) * _MIX + np.uint64(hypothesis.caller)
    return key * _MIX + np.uint64(hypothesis.match)


@subkernel
def _is_taken(work: Workspace, slot: int) -> bool:
    """A slot counts only if its hypothesis points back to it, so the table is never cleared."""
    index = work.slots[slot]
    return 0 <= index < work.status[0].num_next and work.next[index].slot == slot


@subkernel
def _has_same_future(old: Record, new: Record) -> bool:
    is_same_place = old.state == new.state and old.place == new.place and old.token == new.token
    return is_same_place and old.caller == new.caller and old.match == new.match


@subkernel
def _merge(work: Workspace, old: Record, new: Record) -> None:
    """Two arcs of one word may differ in their look-ahead. What stays has the lower of the two costs."""
    difference, lowest = (new.cost - new.look_ahead) - (old.cost - old.look_ahead), min(new.cost, old.cost)
    is_better = difference < 0
    better, worse = (new.history, old.history) if is_better else (old.history, new.history)
    history = join(work, better, worse, abs(difference))
    is_due = old.has_epsilons_due or (new.has_epsilons_due and (is_better or history != old.history))
    if is_better:
        new.slot = old.slot
        work.next[work.slots[old.slot]] = new
    old.look_ahead, old.cost = old.look_ahead + (lowest - old.cost), lowest
    old.history, old.has_epsilons_due = history, is_due
    work.status[0].has_epsilons_due |= old.has_epsilons_due != 0
