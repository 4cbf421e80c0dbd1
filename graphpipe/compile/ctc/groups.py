"""Keeps exact CTC from going quadratic where many last tokens reach a wide state.

The state's arcs are kept once, in groups that epsilons lead to. A last token must not be read again at once,
so it copies its own group without that token, and takes an epsilon to that group's complement: a state that
leads to all other groups. For n arcs and n last tokens this takes about n^(4/3) arcs, not n^2.
"""

from typing import NamedTuple

import numpy as np

from graphpipe.kernels.jit import subkernel
from graphpipe.kernels.search import lower_bound
from graphpipe.types.arrays import Ints


class Groups(NamedTuple):
    """Room for the groups of one state."""

    starts: Ints  # each group's first arc, and then the end of the last group
    labels: Ints  # each group's highest label
    left_out: Ints  # the group that each complement leaves out, in order

    @staticmethod
    def with_room(num_labels: int) -> "Groups":
        return Groups(*(np.empty(num_labels + 1, np.int64) for _ in Groups._fields))


@subkernel
def group_width(num_arcs: int, num_tokens: int) -> tuple[int, int]:
    """The best number of arcs in a group, and about how many arcs grouping then saves."""
    count = max(num_arcs**0.5, (num_arcs * num_tokens / 2) ** (1 / 3))
    width = num_arcs / count
    spent = count + min(num_tokens, count) * count + num_tokens * (width + 1)
    return int(width + 1), int(num_arcs * num_tokens - spent)


@subkernel
def cut_groups(labels: Ints, begin: int, end: int, width: int, groups: Groups) -> int:
    """Cut the sorted arcs so that those of one label stay together. Returns the number of groups."""
    count = 0
    groups.starts[0] = begin
    for arc in range(begin + 1, end + 1):
        if arc == end or (arc - groups.starts[count] >= width and labels[arc] != labels[arc - 1]):
            groups.labels[count], groups.starts[count + 1] = labels[arc - 1], arc
            count += 1
    return count


@subkernel
def group_of(groups: Groups, num_groups: int, token: int) -> int:
    """The group that holds the token's arcs, or would if there were any."""
    return lower_bound(groups.labels, 0, num_groups - 1, token)
