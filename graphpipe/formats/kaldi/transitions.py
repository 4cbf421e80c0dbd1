"""Reads the transition model that opens a Kaldi `final.mdl`."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from graphpipe.errors import InputError
from graphpipe.types.hmm import EXIT, HmmState, TransitionModel

from .fields import Fields, TextFields, open_fields
from .tree import MAX_PHONE

_NOT_EMITTING = -1
_HAS_SELF_LOOP_CLASSES = -1


class _Entry(NamedTuple):
    """A topology as it is written: its last state emits nothing, and is no EXIT yet."""

    phones: list[int]
    states: list[HmmState]


def read_transition_model(path: Path) -> TransitionModel:
    remedy = "Give the model's final.mdl. A final.raw holds the network alone."
    fields = open_fields(path, "model", "<TransitionModel>", remedy)
    fields.token("<Topology>")
    entries = _text_entries(fields) if isinstance(fields, TextFields) else _binary_entries(fields)
    fields.token("</Topology>")
    topologies: dict[int, tuple[HmmState, ...]] = {}
    for entry in entries:
        topologies |= dict.fromkeys(entry.phones, _emitting_states(fields, entry.states))
    fields.require(
        all(0 < phone <= MAX_PHONE for phone in topologies), f"a phone is outside 1 to {MAX_PHONE:,}"
    )

    opening = fields.token("<Triples>", "<Tuples>")
    rows, num_transitions = [], 0
    for _ in range(fields.integer()):
        phone, state, pdf = fields.integer(), fields.integer(), fields.integer()
        rows.append((phone, state, pdf, fields.integer() if opening == "<Tuples>" else pdf))
        fields.require(0 <= state < len(topologies.get(phone, ())), f"phone {phone} has no state {state}")
        num_transitions += len(topologies[phone][state].destinations)
    fields.require(rows, "it has no transitions")
    fields.token(opening.replace("<", "</"))
    fields.token("<LogProbs>")
    log_probs = fields.reals()
    fields.require(len(log_probs) == num_transitions + 1, "its probabilities are not one for each transition")
    fields.require(np.all(np.isfinite(log_probs) & (log_probs <= 0)), "a probability is outside (0, 1]")
    fields.token("</LogProbs>")
    fields.token("</TransitionModel>")
    return TransitionModel(topologies, np.array(rows, np.int32), log_probs)


def _binary_entries(fields: Fields) -> list[_Entry]:
    fields.integers()  # the phones, which the next list tells as well
    entry_of_phone, count = np.array(fields.integers()), fields.integer()
    has_self_loop_classes = count == _HAS_SELF_LOOP_CLASSES
    entries = []
    for index in range(fields.integer() if has_self_loop_classes else count):
        states = []
        for _ in range(fields.integer()):
            forward = fields.integer()
            self_loop = fields.integer() if has_self_loop_classes else forward
            transitions = [(fields.integer(), fields.real()) for _ in range(fields.integer())]
            states.append(HmmState(forward, self_loop, tuple(state for state, _ in transitions)))
        entries.append(_Entry(np.flatnonzero(entry_of_phone == index).tolist(), states))
    return entries


def _text_entries(fields: TextFields) -> list[_Entry]:
    entries = []
    while fields.peek() != "</Topology>":
        fields.token("<TopologyEntry>")
        fields.token("<ForPhones>")
        entry = _Entry(fields.integers_until("</ForPhones>"), [])
        while fields.token("<State>", "</TopologyEntry>") == "<State>":
            fields.require(fields.integer() == len(entry.states), "the states of an HMM are not in order")
            entry.states.append(_text_state(fields))
        entries.append(entry)
    return entries


def _text_state(fields: Fields) -> HmmState:
    forward = self_loop = _NOT_EMITTING
    destinations = []
    tags = ("<PdfClass>", "<ForwardPdfClass>", "<SelfLoopPdfClass>", "<Transition>", "</State>")
    while (tag := fields.token(*tags)) != "</State>":
        if tag == "<Transition>":
            destinations.append(fields.integer())
            fields.real()  # only where training began
        elif tag == "<SelfLoopPdfClass>":
            self_loop = fields.integer()
        else:
            forward = self_loop = fields.integer()
    return HmmState(forward, self_loop, tuple(destinations))


def _emitting_states(fields: Fields, states: list[HmmState]) -> tuple[HmmState, ...]:
    last = len(states) - 1
    fields.require(last > 0 and not states[last].destinations, "an HMM has no last state")
    emitting = []
    for index, state in enumerate(states[:last]):
        if min(state.forward_class, state.self_loop_class) < 0:
            cause = "an HMM has a state that emits nothing before its last, which graphpipe cannot build."
            raise InputError(fields.path, None, cause, "Use Kaldi's mkgraph.sh for this model.")
        fields.require(all(0 <= to <= last for to in state.destinations), "a transition leads to no state")
        fields.require(state.destinations.count(index) <= 1, "a state has two self-loops")
        fields.require(set(state.destinations) - {index}, "a state cannot be left")
        destinations = tuple(EXIT if to == last else to for to in state.destinations)
        emitting.append(state._replace(destinations=destinations))
    return tuple(emitting)
