"""How much of the search is kept."""

from typing import NamedTuple

# Spare hypotheses get a search out of dead ends. This is Kaldi's number.
SPARE_HYPOTHESES = 20
MAX_ACTIVE = 7000
_RETRY_FACTOR = 1.5
# A model with more columns has pieces or syllables.
_MAX_LETTERS = 128


class Pruning(NamedTuple):
    beam: float
    max_active: int
    min_active: int

    def widened(self) -> "Pruning":
        return Pruning(_RETRY_FACTOR * self.beam, self.max_active, max(self.min_active, SPARE_HYPOTHESES))


def default_beam(
    scale: float, has_open_vocabulary: bool, has_built_in_lists: bool, has_calls: bool, num_columns: int
) -> float:
    """A good path falls behind by its sound and by its words, and only the latter grow with the LM's scale.

    It must also get past the words that a closed vocabulary lacks, and to the end of a built-in list entry.
    With a run-time slot, a stranger's name must outlast the listed one that begins like it.
    A piece pays in one frame what letters pay over several.
    """
    if has_built_in_lists or not has_open_vocabulary:
        return 6.0 + 10 * scale
    return (6.0 if has_calls or num_columns > _MAX_LETTERS else 3.0) + 8 * scale
