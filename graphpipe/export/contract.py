"""Checks a graph, as it is written, against what its decoder takes for granted."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from graphpipe.errors import GraphpipeError
from graphpipe.fst.topological_sort import epsilon_order
from graphpipe.kernels.jit import kernel
from graphpipe.types.arrays import Ints
from graphpipe.types.fst import EPSILON, NOT_FINAL, Fst, FstStream

_A_FAULT = "This is a fault of graphpipe or of a stage plugin. Please report it."
_BREACHES = (
    ("an input label is not a column of the model", _A_FAULT),
    ("an output label is not in words.txt", _A_FAULT),
    ("an arc leads to no state", _A_FAULT),
    ("a cost is not a finite number", "Check lm.scale, lm.word_bonus and any boosts."),
    ("the arcs are not sorted", _A_FAULT),
    (
        "a word stands on an arc that starts no token, where the decoder would lose it",
        "Give each word of a slot or of lm.fst an input of its own, or use target=sherpa_onnx_online.",
    ),
)
_INPUT, _OUTPUT, _TARGET, _COST, _ORDER, _WORD_PLACE = range(len(_BREACHES))
_KEPT = -1


class Contract(NamedTuple):
    columns: int
    blank_label: int
    num_outputs: int
    words_on_any_arc: bool = True
    reads_epsilons: bool = True
    is_sorted: bool = True


def checked(graph: FstStream, contract: Contract) -> FstStream:
    """The same graph, which raises at the first block that breaks the contract."""

    def blocks() -> Iterator[Fst]:
        has_final = False
        for block in graph.blocks():
            breach = _first_breach(block, graph.num_states, contract)
            if breach != _KEPT:
                raise _unfit(*_BREACHES[breach])
            has_final = has_final or bool(np.any(block.finals < NOT_FINAL))
            yield block
        if not has_final:
            raise _unfit("no sentence can end", "Check that the LM has </s>, or a final state.")

    return FstStream(graph.num_states, blocks)


def checked_epsilon_order(fst: Fst) -> Ints:
    order = epsilon_order(fst)
    if order is None:
        raise _unfit("it has a cycle of epsilons", "Look for a slot or a G that can loop without a word.")
    return order


def _unfit(breach: str, remedy: str) -> GraphpipeError:
    return GraphpipeError(f"The graph does not suit its decoder: {breach}.", remedy)


@kernel
def _first_breach(block: Fst, num_states: int, contract: Contract) -> int:
    for state in range(len(block.finals)):
        lowest = 0 if contract.reads_epsilons else 1
        previous = lowest
        for index in range(block.offsets[state], block.offsets[state + 1]):
            arc = block.arcs[index]
            if not lowest <= arc.ilabel <= contract.columns:
                return _INPUT
            if not 0 <= arc.olabel < contract.num_outputs:
                return _OUTPUT
            if not 0 <= arc.target < num_states:
                return _TARGET
            if not abs(arc.cost) < NOT_FINAL:
                return _COST
            if contract.is_sorted and arc.ilabel < previous:
                return _ORDER
            previous = arc.ilabel
            starts_no_token = (arc.ilabel == EPSILON) | (arc.ilabel == contract.blank_label)
            if not contract.words_on_any_arc and starts_no_token & (arc.olabel != EPSILON):
                return _WORD_PLACE
        if not block.finals[state] > -NOT_FINAL:
            return _COST
    return _KEPT
