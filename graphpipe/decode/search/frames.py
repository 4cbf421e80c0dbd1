"""From one row of a model's scores to the costs of its tokens."""

import math

import numpy as np

from graphpipe.kernels.jit import subkernel
from graphpipe.types.arrays import Floats

NOT_A_NUMBER = -1
# Stands for a probability of 0, so that a search has somewhere to go when only such tokens fit.
HIGHEST_COST = np.float32(1e4)
# A token that costs this much more than the best adds nothing to a sum in float32.
_NEGLIGIBLE = 17.0
# Probabilities that were saved in half precision do not sum to 1 exactly.
_SUM_TOLERANCE = 0.02


@subkernel
def read_frame(scores: Floats, costs: Floats) -> tuple[int, float, float]:
    """Fills `costs` with what each token costs more than the best, from any kind of score.

    Returns the best column, its own cost, and the lowest of the other `costs`.
    """
    best, highest = NOT_A_NUMBER, np.float32(-np.inf)
    for column in range(len(scores)):
        if not scores[column] <= highest:
            if not scores[column] < np.inf:
                return NOT_A_NUMBER, 0.0, 0.0
            best, highest = column, scores[column]
    if best == NOT_A_NUMBER:
        return best, 0.0, 0.0
    if 0 < highest <= 1 + _SUM_TOLERANCE and _are_probabilities(scores):
        for column in range(len(scores)):
            costs[column] = math.log(highest / scores[column]) if scores[column] else HIGHEST_COST
    else:
        for column in range(len(scores)):
            costs[column] = min(highest - scores[column], HIGHEST_COST)
    others, second = 0.0, np.float32(np.inf)
    for column in range(len(costs)):
        if column != best:
            second = min(second, costs[column])
            if costs[column] < _NEGLIGIBLE:
                others += np.exp(-costs[column])
    return best, math.log(1 + others), np.float64(second)


@subkernel
def _are_probabilities(scores: Floats) -> bool:
    total = 0.0
    for score in scores:
        if score < 0:
            return False
        total += score
    return abs(total - 1) <= _SUM_TOLERANCE
