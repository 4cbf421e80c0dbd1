"""A graph without input epsilons, as k2 needs it."""

from typing import NamedTuple

import numpy as np

from graphpipe.formats.torch_file import Ragged
from graphpipe.fst.remove_epsilons import remove_epsilons
from graphpipe.types.arrays import offsets_of
from graphpipe.types.fst import Fst

from .contract import checked_epsilon_order


class Folded(NamedTuple):
    fst: Fst
    # The words of each output label, if some arc came to have several. Else labels are words, as before.
    outputs: Ragged | None


def fold_epsilons(fst: Fst, num_outputs: int) -> Folded:
    """`fst` must be connected and sorted by input label. So is the result, and then by target."""
    folded, pairs = remove_epsilons(fst, checked_epsilon_order(fst), num_outputs)
    if not len(pairs) or folded.arcs["olabel"].max() < num_outputs:
        return Folded(folded, None)
    rows: list[tuple[int, ...]] = [(), *((word,) for word in range(1, num_outputs))]
    for first, second in pairs.tolist():
        rows.append(rows[first] + rows[second])
    words = np.array([word for row in rows for word in row], np.int32)
    return Folded(folded, Ragged(offsets_of(np.array([len(row) for row in rows])), words))
