"""Where the slots lie in G."""

from dataclasses import dataclass

from graphpipe.types.arrays import Ints
from graphpipe.types.artifact import artifact

# The nesting of a state that is in no slot.
OUTSIDE = -1


@artifact
@dataclass(frozen=True)
class SlotLayout:
    """A nesting is a slot and the nesting inside it, such as ADDRESS and then STREET.

    An arc belongs to the state that it leaves, so the epsilon arc into a slot belongs to the LM.
    """

    names: tuple[str, ...]
    marks: tuple[str, ...]  # the labels that mark_slots adds to the output; nobody speaks them
    outer_slot: Ints  # by nesting: an index into `names`
    inner_nesting: Ints  # by nesting: another one, or OUTSIDE
    nesting_of_state: Ints  # for G as the slots left it; Provenance.slot_nestings follows later refiners

    def names_in(self, nesting: int) -> list[str]:
        """The slots of a nesting, the outermost first."""
        names = []
        while nesting != OUTSIDE:
            names.append(self.names[self.outer_slot[nesting]])
            nesting = self.inner_nesting[nesting]
        return names
