"""Paths without words. Left in a slot, they would close loops of epsilons in G, which decoders reject."""

import numpy as np

from graphpipe.errors import LimitError
from graphpipe.kernels.jit import kernel
from graphpipe.types.arrays import Flags, Floats, Ints, Records
from graphpipe.types.fst import EPSILON, NOT_FINAL, Fst, make_arcs

from .closure import costs_from
from .connect import connect

MAX_STATES_IN_LOOPS = 1000


def is_epsilon(arcs: Records) -> Flags:
    return (arcs["ilabel"] == EPSILON) & (arcs["olabel"] == EPSILON)


def without_empty_phrase(fst: Fst) -> tuple[Fst, float]:
    """The graph of all other phrases, whose start no arc enters; and what the empty one cost, or infinity.

    The graph has no states if there is no other phrase.
    """
    costs = costs_from(fst.keeping_arcs(is_epsilon(fst.arcs)), 0)
    # Before the first word, a path runs through copies of these states, and the copies are not final.
    is_early = costs < np.inf
    copy_of, count = np.cumsum(is_early) - 1, int(is_early.sum())
    sources, arcs = fst.sources(), fst.arcs.copy()
    early = arcs.compress(is_early[sources])
    early["target"] = np.where(is_epsilon(early), copy_of[early["target"]], early["target"] + count)
    arcs["target"] += count
    split = Fst.from_arcs(
        np.concatenate([copy_of[sources[is_early[sources]]], sources + count]),
        np.concatenate([early, arcs]),
        np.concatenate([np.full(count, NOT_FINAL), fst.finals]),
    )
    return connect(split), float(np.min(costs + fst.finals))


def with_skips(fst: Fst, skip_costs: Floats) -> Fst:
    """Add an epsilon arc beside each arc whose skip cost is finite, and leave no loop of epsilons."""
    skipped = np.flatnonzero(skip_costs < np.inf)
    if not len(skipped):
        return fst
    sources, beside = fst.sources_of(skipped), fst.arcs.take(skipped)
    skips = make_arcs(EPSILON, EPSILON, beside["cost"] + skip_costs[skipped], beside["target"])
    return without_epsilon_loops(fst.with_arcs(sources, skips, fst.finals))


def without_epsilon_loops(fst: Fst) -> Fst:
    """Every phrase keeps its best cost, and every state its number.

    A state in a loop is split in two: arcs enter the one half and leave the other, and one epsilon arc
    stands for the best way from each first half to each second half.
    """
    is_silent = is_epsilon(fst.arcs)
    epsilons = fst.keeping_arcs(is_silent)
    in_loop = in_loops(epsilons)
    states = np.flatnonzero(in_loop)
    if not len(states):
        return fst
    if len(states) > MAX_STATES_IN_LOOPS:
        raise LimitError(
            f"{len(states):,} states lie on loops with no words (limit {MAX_STATES_IN_LOOPS:,}).",
            "Let no slot match the empty phrase, or leave slots.NAME.determinize on.",
        )
    is_inner = in_loop[epsilons.sources()] & in_loop[epsilons.arcs["target"]]
    place, inner = np.cumsum(in_loop) - 1, epsilons.keeping_arcs(is_inner)
    inner.arcs["target"] = place[inner.arcs["target"]]
    loops = Fst.from_arcs(place[inner.sources()], inner.arcs, fst.finals[states])
    costs = np.array([costs_from(loops, state) for state in range(len(states))])

    entered, left = np.arange(fst.num_states, dtype=np.int32), np.arange(fst.num_states)
    entered[states] = fst.num_states + np.arange(len(states))
    # Paths enter at the start, so there it is the first half that keeps the number.
    entered[0], left[0] = 0, entered[0]
    finals = np.full(fst.num_states + len(states), NOT_FINAL)
    finals[left] = fst.finals
    origins, ends = np.nonzero(costs < np.inf)
    shortcuts = make_arcs(EPSILON, EPSILON, costs[origins, ends], left[states[ends]])

    is_outer = ~is_silent
    is_outer[is_silent] = ~is_inner
    outer = fst.keeping_arcs(is_outer)
    outer.arcs["target"] = entered[outer.arcs["target"]]
    moved = outer.arcs_of(0)
    rest = Fst((outer.offsets - len(moved)).clip(0), outer.arcs[len(moved) :], outer.finals)
    sources = np.concatenate([np.full(len(moved), left[0]), entered[states[origins]]])
    return rest.with_arcs(sources, np.concatenate([moved, shortcuts]), finals)


def in_loops(fst: Fst) -> Flags:
    """Which states lie on a loop, or on a path from one loop to another."""
    backwards = fst.arcs.copy()
    backwards["target"] = fst.sources()
    return _after_loops(fst) & _after_loops(Fst.from_arcs(fst.arcs["target"], backwards, fst.finals))


def _after_loops(fst: Fst) -> Flags:
    arcs_in = np.bincount(fst.arcs["target"], minlength=fst.num_states)
    _peel(fst, arcs_in, np.empty(fst.num_states, np.int64))
    return arcs_in > 0


@kernel
def _peel(fst: Fst, arcs_in: Ints, stack: Ints) -> None:
    """Take away the arcs of states that no arc enters, until there are none."""
    size = 0
    for state in range(len(arcs_in)):
        if not arcs_in[state]:
            stack[size], size = state, size + 1
    while size:
        state, size = stack[size - 1], size - 1
        for index in range(fst.offsets[state], fst.offsets[state + 1]):
            target = fst.arcs[index].target
            arcs_in[target] -= 1
            if not arcs_in[target]:
                stack[size], size = target, size + 1
