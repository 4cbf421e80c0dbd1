"""How much of the search is kept."""

from typing import NamedTuple

# Spare hypotheses get a search out of dead ends. This is Kaldi's number.
SPARE_HYPOTHESES = 20
MAX_ACTIVE = 7000
_RETRY_FACTOR = 1.5


class Pruning(NamedTuple):
    beam: float
    max_active: int
    min_active: int

    def widened(self) -> "Pruning":
        return Pruning(_RETRY_FACTOR * self.beam, self.max_active, max(self.min_active, SPARE_HYPOTHESES))


def default_pruning(scale: float, has_open_vocabulary: bool, fixed_beam: float | None) -> Pruning:
    """A good path falls behind by its sound and by its words, and only the latter grow with the LM's scale.

    With a closed vocabulary it must also get past the words that the graph lacks.
    """
    if has_open_vocabulary and not fixed_beam:
        return Pruning(3 + 8.0 * scale, MAX_ACTIVE, 1)
    return Pruning(float(fixed_beam or 6 + 10 * scale), MAX_ACTIVE, SPARE_HYPOTHESES)
