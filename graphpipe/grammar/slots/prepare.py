"""Makes each slot's grammar ready to be copied into G."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

import numpy as np

from graphpipe.errors import ConfigError, GraphpipeError, LimitError
from graphpipe.fst.connect import connect
from graphpipe.fst.determinize import determinized
from graphpipe.fst.empty_paths import with_skips, without_empty_string, without_epsilon_cycles
from graphpipe.fst.minimize import minimized
from graphpipe.fst.push import pushed
from graphpipe.fst.topological_sort import epsilon_order
from graphpipe.notes import note
from graphpipe.types.arrays import Floats, Ints
from graphpipe.types.fst import EPSILON, Fst

from .sources import Source
from .tags import NO_SLOT
from .vocabulary import Spelled, Vocabulary


@dataclass(frozen=True)
class Slot:
    """`fst` has every phrase but the empty one, and still has the tags of the slots that it uses."""

    fst: Fst
    empty_cost: float  # infinite if the slot cannot be passed without a word


def prepare_slots(grammars: Sequence[Spelled], vocabulary: Vocabulary) -> dict[int, Slot]:
    """By their place in `grammars`. Each comes after the slots that it uses."""
    slots: dict[int, Slot] = {}
    for index in _inner_first(grammars, vocabulary):
        source = grammars[index].source
        with _blamed_on(source):
            fst, entry_cost = _optimized(grammars[index].fst, source)
            fst = with_skips(fst, skip_costs(vocabulary.calls(fst.arcs), slots))
            fst, empty_cost = without_empty_string(fst)
            _check_words_are_spoken(fst, vocabulary)
        fst.arcs_of(0)["cost"] += entry_cost - source.options.boost
        slots[index] = Slot(fst, entry_cost + empty_cost)
    return slots


def skip_costs(calls: Ints, slots: dict[int, Slot]) -> Floats:
    """For each arc, what it costs to pass its slot without a word."""
    costs = np.full(len(calls), np.inf, np.float32)
    for index in slots_used(calls):
        if slots[index].empty_cost < np.inf:
            costs[calls == index] = slots[index].empty_cost
    return costs


def slots_used(calls: Ints) -> list[int]:
    return np.unique(calls[calls != NO_SLOT]).tolist()


def _inner_first(grammars: Sequence[Spelled], vocabulary: Vocabulary) -> list[int]:
    uses = {index: slots_used(vocabulary.calls(one.fst.arcs)) for index, one in enumerate(grammars)}
    try:
        return list(TopologicalSorter(uses).static_order())
    except CycleError as error:
        cycle = " uses ".join(grammars[index].source.name for index in reversed(error.args[1]))
        raise ConfigError(
            f"The slots form a cycle: {cycle}.", "Write the repeat inside one grammar, as JSGF's * or +."
        ) from error


@contextmanager
def _blamed_on(source: Source) -> Iterator[None]:
    """The graph operations know no file and no name."""
    try:
        yield
    except GraphpipeError as error:
        remedy = error.remedy.replace("slots.NAME.", f"slots.{source.name}.")
        raise type(error)(f"{source.options.file}: {error.cause}", remedy) from error


def _optimized(fst: Fst, source: Source) -> tuple[Fst, float]:
    """The graph, and a cost that all its paths have besides."""
    options, entry_cost = source.options, 0.0
    normalize = source.format == "phrases" if options.normalize is None else options.normalize
    deterministic = _determinized_if_wanted(fst, source)
    fst = deterministic or without_epsilon_cycles(fst)
    if normalize or source.format == "jsgf":
        if stochastic := pushed(fst):
            fst, entry_cost = stochastic[0], 0.0 if normalize else stochastic[1]
        elif normalize:
            raise GraphpipeError(
                "this grammar cannot be normalised: its loops give its phrases no finite sum.",
                "Give the loops a cost, or remove the option slots.NAME.normalize.",
            )
    return minimized(fst) if deterministic else fst, entry_cost


def _determinized_if_wanted(fst: Fst, source: Source) -> Fst | None:
    wanted = source.options.determinize
    # Without its back-off arcs, an LM would have an arc for every word at every history.
    if wanted is False or (wanted is None and source.format == "arpa"):
        return None
    try:
        return determinized(fst)
    except LimitError:
        if wanted:
            raise
    note("slots", f"{source.name} has no small deterministic form, so it is used as it was written")
    return None


def _check_words_are_spoken(fst: Fst, vocabulary: Vocabulary) -> None:
    """Output alone, in a loop or as a whole phrase, would let a decoder write words without end."""
    if not fst.num_states:
        raise GraphpipeError("this slot is empty: it matches no word.", "A slot needs at least one phrase.")
    silent = fst.keeping_arcs((fst.arcs["ilabel"] == EPSILON) & (vocabulary.calls(fst.arcs) == NO_SLOT))
    if silent.num_arcs and (connect(silent).num_states or epsilon_order(silent) is None):
        raise GraphpipeError(
            "a phrase or a loop of this transducer has output but no input.",
            "The input side holds the spoken words, and each phrase needs at least one.",
        )
