"""Follows an arc of the finished G back through the refiners, to find who made it and who changed it."""

from typing import NamedTuple

import numpy as np

from graphpipe.grammar.provenance import Refiner, Revision
from graphpipe.grammar.slots.tags import tags_of
from graphpipe.types.arrays import Ints
from graphpipe.types.fst import EPSILON

from .built import BuiltGrammar

# As a step's target: the step is its source's final cost.
END = -2
# A smaller difference of two costs is float32's rounding.
ROUNDING = 1e-4

_CHANGES = {"hotwords": "hotword", "plugin": "changed by a plugin"}


class Step(NamedTuple):
    source: int
    ilabel: int
    olabel: int
    cost: float
    target: int


class Part(NamedTuple):
    name: str
    cost: float


def trace(built: BuiltGrammar, step: Step) -> tuple[Refiner | None, list[Part]]:
    """The refiner that made the step (None for the LM), and what later ones added to its cost."""
    changes, scale = list[Part](), 1.0
    for revision in reversed(built.provenance.revisions):
        earlier = _step_before(built, revision, step)
        if earlier is None:
            return revision.refiner, changes
        if revision.refiner == "weights":
            change, scale = Part("word bonus", -built.word_bonus * (step.ilabel != EPSILON)), built.scale
        else:
            change = Part(_CHANGES.get(revision.refiner, ""), scale * (step.cost - earlier.cost))
        if abs(change.cost) > ROUNDING:
            changes.insert(0, change)
        step = earlier
    return None, changes


def _step_before(built: BuiltGrammar, revision: Revision, step: Step) -> Step | None:
    """The step in the graph that the refiner was given, or None if the refiner made it."""
    before, source = revision.before, int(revision.origins[step.source])
    # The states that hotwords add are copies, whose arcs are those of their origins.
    if before is None or (revision.is_added[step.source] and revision.refiner != "hotwords"):
        return None
    if step.target == END:
        cost = float(before.finals[source])
        return step._replace(source=source, cost=cost) if cost < np.inf else None

    arcs, is_entry = before.arcs_of(source), revision.is_added[step.target]
    if is_entry and revision.refiner == "open_vocabulary":
        return None
    if is_entry and revision.refiner == "slots":
        arcs = arcs[np.isin(arcs["olabel"], _tags_into(built, step.target))]
    else:
        arcs = arcs[(arcs["ilabel"] == step.ilabel) & (arcs["olabel"] == step.olabel)]
        arcs = arcs[arcs["target"] == revision.origins[step.target]]
    return Step(source, *arcs[arcs["cost"].argmin()].tolist()) if len(arcs) else None


def _tags_into(built: BuiltGrammar, state: int) -> Ints:
    """`state` is numbered as the slots left it."""
    slots = built.provenance.slots
    assert slots
    return built.lexicon.words.lookup(tags_of(slots.names_in(slots.nesting_of_state[state])[0]))
