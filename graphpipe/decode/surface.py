"""Finds the middle of the valley in a grid of error counts, rather than its luckiest point.

Places are counted in grid steps from the first guess, with one axis for each tuned key.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from graphpipe.types.arrays import Floats, Ints

# Further from the centre, the paths that would win are no longer in its lattices.
REACH = 2
MAX_ROUNDS = 6
# Good settings share most of their errors, so chance sets them apart by a fraction of the count's root.
_NOISE = 0.5
# A point one step from the middle must save this many times the noise.
_MARGIN = 2


@dataclass(frozen=True)
class Surface:
    places: Ints  # one row a point
    errors: Ints

    @property
    def noise(self) -> float:
        """The difference in errors between two good points that chance alone explains."""
        return _NOISE * float(np.sqrt(self.errors.min() + 1))

    def middle(self) -> Floats:
        """The mean of the places, each weighted by how likely it is to be the best on other speech."""
        return np.average(self.places, axis=0, weights=np.exp((self.errors.min() - self.errors) / self.noise))

    def best(self) -> int:
        """The point to choose. The further from the middle, the more errors it must save."""
        squared_distances = ((self.places - self.middle()) ** 2).sum(axis=1)
        return int(np.argmin(self.errors + _MARGIN * self.noise * squared_distances))


def grid_around(centre: Ints) -> Ints:
    return centre + np.array(list(product(range(-REACH, REACH + 1), repeat=len(centre))))


def descend(count_errors: Callable[[Ints, Ints], Ints], num_axes: int) -> Surface:
    """Moves the grid until the valley is at its centre, where a lattice is most faithful.

    `count_errors` takes the centre and the grid's places, and gives a count for each.
    """
    centre = np.zeros(num_axes, np.int64)
    for _ in range(MAX_ROUNDS):
        places = grid_around(centre)
        surface = Surface(places, count_errors(centre, places))
        if np.abs(surface.middle() - centre).max() <= 1:
            break
        centre = surface.middle().round().astype(np.int64)
    return surface
