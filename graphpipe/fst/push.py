"""Weight pushing in the log semiring, and the stochasticity that it brings about."""

import math

import numpy as np

from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.parallel import ordered_map
from graphpipe.types.arrays import Floats
from graphpipe.types.fst import Fst

# The totals of a graph with loops are approached in sweeps, which may visit this many arcs in all.
_MAX_STEPS, _MIN_SWEEPS, _MAX_SWEEPS = 20_000_000, 200, 100_000
_SETTLED = 1e-9


def stochasticity(fst: Fst) -> list[float]:
    """The highest and the lowest -ln of what leaves a state, as fstisstochastic prints them. 0 is ideal."""

    def extremes(block: Fst) -> tuple[float, float]:
        sums = np.empty(block.num_states)
        _sum_states(block, np.zeros(1), sums)
        return sums.max(where=sums < np.inf, initial=-np.inf), sums.min()

    highest, lowest = zip(*ordered_map(extremes, fst.stream().blocks()), strict=True)
    return [float(max(highest)), float(min(lowest))]


def pushed(fst: Fst) -> tuple[Fst, float] | None:
    """The graph with each state's probabilities summing to 1, and the cost that every path has lost by it.

    None if the paths have no finite sum. `fst` must be connected. States and arcs keep their order.
    """
    totals = np.full(fst.num_states, np.inf)
    sweeps = min(max(_MAX_STEPS // (fst.num_arcs + 1), _MIN_SWEEPS), _MAX_SWEEPS)
    if not any(_sum_states(fst, totals, totals) < _SETTLED for _ in range(sweeps)):
        return None
    arcs = fst.arcs.copy()
    arcs["cost"] += totals[arcs["target"]] - totals[fst.sources()]
    return Fst(fst.offsets, arcs, (fst.finals - totals).astype(np.float32)), float(totals[0])


@kernel
def _sum_states(fst: Fst, ahead: Floats, sums: Floats) -> float:
    """Sum each state's final cost and arcs, each arc with the cost `ahead` of its target, last state first.

    States past the end of `ahead` share its last cost. Returns the largest change in `sums`.
    """
    change = 0.0
    for state in range(len(fst.finals) - 1, -1, -1):
        total = fst.finals[state]
        for index in range(fst.offsets[state], fst.offsets[state + 1]):
            arc = fst.arcs[index]
            total = _log_add(total, arc.cost + ahead[min(arc.target, len(ahead) - 1)])
        if total != sums[state]:
            change = max(change, abs(total - sums[state]))
        sums[state] = total
    return change


@subkernel
def _log_add(first: float, second: float) -> float:
    low, high = min(first, second), max(first, second)
    return low if high == math.inf else low - math.log1p(math.exp(low - high))
