"""Makes each slot's grammar ready to be copied into G."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

import numpy as np

from graphpipe.errors import ConfigError, GraphpipeError, LimitError
from graphpipe.fst.connect import connect
from graphpipe.fst.determinize import determinized
from graphpipe.fst.empty_paths import without_empty_string, without_epsilon_cycles
from graphpipe.fst.minimize import minimized
from graphpipe.fst.push import pushed
from graphpipe.fst.replace import NO_CALL, return_states
from graphpipe.fst.topological_sort import epsilon_order
from graphpipe.notes import detail
from graphpipe.types.arrays import Ints
from graphpipe.types.fst import EPSILON, Fst, make_arcs

from .options import key_of
from .sources import Source
from .tags import check_tags_stand_alone
from .vocabulary import Spelled, Vocabulary


@dataclass(frozen=True)
class Slot:
    """`fst` has every phrase but the empty one, and still has the tags of the slots that it uses."""

    fst: Fst
    empty_cost: float  # infinite if the slot cannot be passed without a word
    inner_copies: dict[int, int]  # of each slot that it uses


def prepare_slots(grammars: Sequence[Spelled], vocabulary: Vocabulary) -> dict[int, Slot]:
    """By their place in `grammars`. Each comes after the slots that it uses."""
    slots: dict[int, Slot] = {}
    for index in _inner_first(grammars, vocabulary):
        source = grammars[index].source
        with _blamed_on(source):
            check_tags_stand_alone(grammars[index].fst.arcs, vocabulary.slot_of_label, vocabulary.words)
            fst, entry_cost = optimized(grammars[index].fst, source)
            fst = with_skips(fst, vocabulary.calls(fst.arcs), slots)
            fst, empty_cost = without_empty_string(fst)
            _check_words_are_spoken(fst, vocabulary)
        fst.arcs_of(0)["cost"] += entry_cost - source.options.boost
        slots[index] = Slot(fst, entry_cost + empty_cost, copies_needed(fst, vocabulary.calls(fst.arcs)))
    return slots


def with_skips(fst: Fst, calls: Ints, slots: dict[int, Slot]) -> Fst:
    """Adds an epsilon beside each tag whose slot can be empty, and leaves no cycle of epsilons."""
    empty_costs = {index: slot.empty_cost for index, slot in slots.items() if slot.empty_cost < np.inf}
    places = np.flatnonzero(np.isin(calls, list(empty_costs)))
    if not len(places):
        return fst
    tags, costs = fst.arcs.take(places), np.array([empty_costs[one] for one in calls[places]], np.float32)
    skips = make_arcs(EPSILON, EPSILON, tags["cost"] + costs, tags["target"])
    return without_epsilon_cycles(fst.with_arcs(fst.sources_of(places), skips, fst.finals))


def copies_needed(fst: Fst, calls: Ints) -> dict[int, int]:
    """Of each slot that the graph calls."""
    return {index: len(states) for index, states in return_states(fst, calls).items()}


def _inner_first(grammars: Sequence[Spelled], vocabulary: Vocabulary) -> list[int]:
    uses = {
        index: copies_needed(one.fst, vocabulary.calls(one.fst.arcs)) for index, one in enumerate(grammars)
    }
    try:
        return list(TopologicalSorter(uses).static_order())
    except CycleError as error:
        cycle = " uses ".join(grammars[index].source.name for index in reversed(error.args[1]))
        raise ConfigError(
            f"The slots form a cycle: {cycle}.", "Write the repeat inside one grammar, as JSGF's * or +."
        ) from error


@contextmanager
def _blamed_on(source: Source) -> Iterator[None]:
    """The graph operations know no file."""
    try:
        yield
    except GraphpipeError as error:
        raise type(error)(f"{source.options.file}: {error.cause}", error.remedy) from error


def optimized(fst: Fst, source: Source) -> tuple[Fst, float]:
    """The graph, and a cost that all its paths have besides."""
    options, entry_cost = source.options, 0.0
    normalize = source.format == "phrases" if options.normalize is None else options.normalize
    deterministic = _determinized_if_wanted(fst, source)
    fst = deterministic or without_epsilon_cycles(fst)
    if normalize or source.format in ("jsgf", "srgs"):
        if stochastic := pushed(fst):
            fst, entry_cost = stochastic[0], 0.0 if normalize else stochastic[1]
        elif normalize:
            raise GraphpipeError(
                "this grammar cannot be normalised: its loops give its phrases no finite sum.",
                f"Give the loops a cost, or remove the option {key_of(source.name)}.normalize.",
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
    detail("slots", f"{source.name} has no small deterministic form, so it is used as it was written")
    return None


def _check_words_are_spoken(fst: Fst, vocabulary: Vocabulary) -> None:
    """Output alone, in a loop or as a whole phrase, would let a decoder write words without end."""
    if not fst.num_states:
        raise GraphpipeError("this slot is empty: it matches no word.", "A slot needs at least one phrase.")
    silent = fst.keeping_arcs((fst.arcs["ilabel"] == EPSILON) & (vocabulary.calls(fst.arcs) == NO_CALL))
    if silent.num_arcs and (connect(silent).num_states or epsilon_order(silent) is None):
        raise GraphpipeError(
            "a phrase or a loop of this transducer has output but no input.",
            "The input side holds the spoken words, and each phrase needs at least one.",
        )
