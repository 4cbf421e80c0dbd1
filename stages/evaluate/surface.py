"""Finds the bottom of the valley in a grid of error counts, rather than its luckiest point.

Places are counted in grid steps from the first guess, with one axis for each tuned key.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from graphpipe.types.arrays import Floats, Ints

REACH = 3
MAX_ROUNDS = 4
_OFFSETS = np.arange(-REACH, REACH + 1)
_FINE_OFFSETS = np.arange(-4 * REACH, 4 * REACH + 1) / 4
# The width of the Gaussian that averages neighbouring points, in steps.
_SMOOTHING = 0.8
# In errors a squared step. Where a small set cannot tell values apart, they stay near the first guess.
_PULL = 0.05


@dataclass(frozen=True)
class Surface:
    centre: Ints
    errors: Ints  # with one axis of 2 * REACH + 1 points for each of the centre's

    def smoothed(self, offsets: Floats = _OFFSETS) -> Floats:
        shares = np.exp(-0.5 * (np.subtract.outer(offsets, _OFFSETS) / _SMOOTHING) ** 2)
        shares /= shares.sum(axis=1, keepdims=True)
        values = self.errors
        for _ in self.centre:
            values = np.tensordot(values, shares, axes=(0, 1))
        return values

    def lowest(self) -> tuple[Floats, float]:
        """The best place, which may lie between grid points, and its smoothed error count."""
        places, errors = grid_around(self.centre, _FINE_OFFSETS), self.smoothed(_FINE_OFFSETS).ravel()
        best = np.argmin(errors + _PULL * (places**2).sum(axis=1))
        return places[best], float(errors[best])


def grid_around(centre: Ints, offsets: Floats = _OFFSETS) -> Floats:
    return centre + np.array(list(product(offsets, repeat=len(centre))))


def descend(count_errors: Callable[[Ints, Floats], Ints], num_axes: int) -> Surface:
    """Moves the grid until its best place is near its centre, where a lattice is most faithful.

    `count_errors` takes the centre and the grid's places, and gives a count for each.
    """
    centre = np.zeros(num_axes, np.int64)
    for _ in range(MAX_ROUNDS):
        errors = count_errors(centre, grid_around(centre))
        surface = Surface(centre, errors.reshape((len(_OFFSETS),) * num_axes))
        best, _ = surface.lowest()
        if np.abs(best - centre).max() <= REACH / 2:
            break
        centre = best.round().astype(np.int64)
    return surface
