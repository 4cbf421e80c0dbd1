"""Changes to the numbers of a graph's states."""

import numpy as np

from graphpipe.types.fst import Fst


def with_start_first(fst: Fst, start: int) -> Fst:
    """Swap the numbers of the start state and state 0."""
    if start <= 0:
        return fst
    swapped = np.arange(fst.num_states, dtype=np.int32)
    swapped[[0, start]] = start, 0
    result = Fst.from_arcs(swapped[fst.sources()], fst.arcs, fst.finals[swapped])
    result.arcs["target"] = swapped[result.arcs["target"]]
    return result
