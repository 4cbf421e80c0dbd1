"""Expands LG into TLG, block by block."""

from collections.abc import Iterator

import numpy as np

from graphpipe.parallel import ordered_map, row_spans
from graphpipe.progress import with_progress
from graphpipe.types.arrays import MAX_ID, check_id_range
from graphpipe.types.fst import Fst, FstStream

from .groups import Groups
from .last_tokens import find_last_tokens
from .layout import Expansion, count_states
from .shapes import SHAPES, TopologyName
from .states import write_states

MIN_SHARED_ARCS = 8
MIN_SAVING_BY_GROUPS = 64


def expand(lg: Fst, topology: TopologyName, blank_label: int, use_epsilons: bool = True) -> FstStream:
    """The equivalent of T composed with LG, which must be sorted by input label. So is the result.

    Without `use_epsilons`, the standard, selfless and minimal topologies add no epsilon to those of LG.
    """
    labels = lg.arcs["ilabel"]
    num_labels = int(labels.max(initial=0)) + 1
    plan = Expansion(
        lg=lg,
        labels=labels,
        last=find_last_tokens(lg, SHAPES[topology], num_labels),
        shape=SHAPES[topology],
        blank=blank_label,
        min_shared_arcs=MIN_SHARED_ARCS if use_epsilons else MAX_ID,
        min_saving_by_groups=MIN_SAVING_BY_GROUPS if use_epsilons else MAX_ID**2,
        blank_states=np.zeros(lg.num_states + 1, np.int32),
    )
    spans = row_spans(lg.offsets)
    max_arcs = list(ordered_map(lambda span: count_states(*span, plan, Groups.with_room(num_labels)), spans))
    check_id_range(int(plan.blank_states.sum(dtype=np.int64)), "states of TLG")
    np.cumsum(plan.blank_states, dtype=np.int32, out=plan.blank_states)

    def write_block(index: int) -> Fst:
        begin, end = spans[index]
        block = Fst.with_room(int(plan.blank_states[end] - plan.blank_states[begin]), max_arcs[index])
        write_states(begin, end, plan, Groups.with_room(num_labels), block)
        return block.filled(block.num_states)

    def blocks() -> Iterator[Fst]:
        return ordered_map(write_block, with_progress(range(len(spans)), "adding the topology"))

    return FstStream(int(plan.blank_states[-1]), blocks)
