"""Predicts how large the slots will make the graph, before any copy is made."""

from collections.abc import Sequence

import numpy as np

from graphpipe.errors import LimitError

from .prepare import Slot
from .vocabulary import Vocabulary


def sizes_of_one_copy(slots: dict[int, Slot], vocabulary: Vocabulary) -> dict[int, int]:
    """In token arcs, with the slots inside. LG has somewhat fewer, as words share tokens."""
    tokens, sizes = np.maximum(vocabulary.token_counts(), 1), dict[int, int]()
    for index, slot in slots.items():
        own = int(tokens[slot.fst.arcs["ilabel"]].sum())
        sizes[index] = own + sum(count * sizes[inner] for inner, count in slot.inner_copies.items())
    return sizes


def count_copies(slots: dict[int, Slot], in_lm: dict[int, int]) -> dict[int, int]:
    """How often each slot stands in the graph, also inside other slots."""
    copies = dict.fromkeys(slots, 0) | in_lm
    for index, slot in reversed(slots.items()):
        for inner, count in slot.inner_copies.items():
            copies[inner] += copies[index] * count
    return copies


def describe_copies(count: int) -> str:
    return f"{count:,} {'copy' if count == 1 else 'copies'}"


def check_size(names: Sequence[str], sizes: dict[int, int], in_lm: dict[int, int], limit: int) -> None:
    totals = {index: count * sizes[index] for index, count in in_lm.items()}
    if sum(totals.values()) <= limit:
        return
    largest = max(totals, key=totals.__getitem__)
    name, copies = names[largest], in_lm[largest]
    sharing = f"Set slots.{name}.share=true for one copy, which forgets the words before the slot."
    raise LimitError(
        f"The slots would add {sum(totals.values()):,} token arcs (limit {limit:,}). "
        f"{name} has {sizes[largest]:,}, in {describe_copies(copies)}.",
        f"{sharing} Or raise max_slot_arcs." if copies > 1 else "Shorten its lists, or raise max_slot_arcs.",
    )
