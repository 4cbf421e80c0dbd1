"""Finds the middle of the valley in a grid of error counts, rather than its luckiest point.

Places are counted in grid steps from the first guess, with one axis for each tuned key.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from graphpipe.types.arrays import Floats, Ints

Place = tuple[int, ...]

MAX_MOVES = 8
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

    def best(self) -> Place:
        """The point to choose. The further from the middle, the more errors it must save."""
        squared_distances = ((self.places - self.middle()) ** 2).sum(axis=1)
        return tuple(self.places[np.argmin(self.errors + _MARGIN * self.noise * squared_distances)].tolist())


def grid_around(centre: Place, axes: Sequence[int]) -> list[Place]:
    """One step each way along several axes, or two along a single one."""
    steps = range(-2, 3) if len(axes) == 1 else range(-1, 2)
    return list(
        product(*([at + step for step in steps] if axis in axes else [at] for axis, at in enumerate(centre)))
    )


def descend(
    count_errors: Callable[[list[Place]], Sequence[int]], groups: Sequence[Sequence[int]]
) -> tuple[Place, dict[Place, int]]:
    """Moves a grid over each group of axes in turn, and over the first once more if the others have moved.

    Returns the choice, and the errors of every place that was tried.
    """
    centre: Place = (0,) * sum(map(len, groups))
    errors: dict[Place, int] = {}
    for axes in [*groups, groups[0]]:
        visited: set[Place] = set()
        while centre not in visited and len(visited) < MAX_MOVES:
            visited.add(centre)
            places = grid_around(centre, axes)
            if untried := [place for place in places if place not in errors]:
                errors |= zip(untried, count_errors(untried), strict=True)
            centre = Surface(np.array(places), np.array([errors[place] for place in places])).best()
    return centre, errors
