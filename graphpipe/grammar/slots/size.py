"""Predicts how large the slots will make the graph, before any copy is made."""

from collections.abc import Sequence

import numpy as np

from graphpipe.errors import LimitError
from graphpipe.types.arrays import Ints

from .prepare import Slot
from .replace import return_states
from .vocabulary import Vocabulary


def sizes_of_one_copy(slots: dict[int, Slot], vocabulary: Vocabulary) -> dict[int, int]:
    """In token arcs, with the slots inside. LG has somewhat fewer, as words share tokens."""
    tokens, sizes = np.maximum(vocabulary.token_counts(), 1), dict[int, int]()
    for index, slot in slots.items():
        inner = return_states(slot.fst, vocabulary.calls(slot.fst.arcs))
        own = int(tokens[slot.fst.arcs["ilabel"]].sum())
        sizes[index] = own + sum(len(states) * sizes[one] for one, states in inner.items())
    return sizes


def count_copies(slots: dict[int, Slot], vocabulary: Vocabulary, returns: dict[int, Ints]) -> dict[int, int]:
    """How often each slot stands in the graph, also inside other slots."""
    copies = {index: len(returns.get(index, ())) for index in slots}
    for index, slot in reversed(slots.items()):
        for inner, states in return_states(slot.fst, vocabulary.calls(slot.fst.arcs)).items():
            copies[inner] += copies[index] * len(states)
    return copies


def describe_copies(count: int) -> str:
    return f"{count:,} {'copy' if count == 1 else 'copies'}"


def check_size(names: Sequence[str], sizes: dict[int, int], returns: dict[int, Ints], limit: int) -> None:
    totals = {index: len(states) * sizes[index] for index, states in returns.items()}
    if sum(totals.values()) <= limit:
        return
    largest = max(totals, key=totals.__getitem__)
    name, copies = names[largest], len(returns[largest])
    sharing = f"Set slots.{name}.share=true for one copy, which forgets the words before the slot."
    raise LimitError(
        f"The slots would add {sum(totals.values()):,} token arcs (limit {limit:,}). "
        f"{name} has {sizes[largest]:,}, in {describe_copies(copies)}.",
        f"{sharing} Or raise max_slot_arcs." if copies > 1 else "Shorten its lists, or raise max_slot_arcs.",
    )
