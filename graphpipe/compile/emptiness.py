"""Whether LG can read anything at all."""

import numpy as np

from graphpipe.kernels.jit import kernel
from graphpipe.types.arrays import Flags, Ints
from graphpipe.types.fst import EPSILON, NOT_FINAL, Fst


def accepts_tokens(lg: Fst) -> bool:
    """Whether a path with at least one token leads from the start to a final state."""
    places = 2 * lg.num_states
    return places > 0 and _search(lg, np.zeros(places, np.bool_), np.empty(places, np.int64))


@kernel
def _search(lg: Fst, seen: Flags, stack: Ints) -> bool:
    """A place is twice a state, plus one once a token has been read. Depth first, it soon finds an end."""
    stack[0], seen[0], depth = 0, True, 1
    while depth:
        depth -= 1
        state, has_read = stack[depth] >> 1, stack[depth] & 1
        if has_read and lg.finals[state] < NOT_FINAL:
            return True
        # Backward, so that back-offs are followed first.
        for index in range(lg.offsets[state + 1] - 1, lg.offsets[state] - 1, -1):
            place = 2 * lg.arcs[index].target + (has_read | (lg.arcs[index].ilabel != EPSILON))
            if not seen[place]:
                stack[depth], seen[place] = place, True
                depth += 1
    return False
