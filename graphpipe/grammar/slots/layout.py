"""Where the slots lie in G, for the stages that explain, score and report."""

from dataclasses import dataclass

from graphpipe.types.arrays import Ints
from graphpipe.types.artifact import artifact

OUTSIDE = -1


@artifact
@dataclass(frozen=True)
class SlotLayout:
    """An arc belongs to the slot of the state that it leaves.

    So the epsilon arc into a slot belongs to the LM and has the tag's cost. The arrays cover the states that
    G had when the slots were in place, and hold an index into `names`, or OUTSIDE.
    """

    names: tuple[str, ...]
    outermost: Ints  # int16: the slot whose tag is in the LM
    innermost: Ints  # int16: the slot whose grammar the state comes from
    marks: tuple[str, ...]  # the labels that mark_slots adds to the output; nobody speaks them
