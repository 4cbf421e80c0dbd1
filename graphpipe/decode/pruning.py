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


def default_pruning(
    scale: float, has_open_vocabulary: bool, has_lists: bool, fixed_beam: float | None
) -> Pruning:
    """A good path falls behind by its sound and by its words, and only the latter grow with the LM's scale.

    It must also get past the words that a closed vocabulary lacks, and to the end of a built-in list entry.
    """
    beam = 3 + 8 * scale if has_open_vocabulary and not has_lists else 6 + 10 * scale
    min_active = 1 if has_open_vocabulary and not fixed_beam else SPARE_HYPOTHESES
    return Pruning(float(fixed_beam or beam), MAX_ACTIVE, min_active)
