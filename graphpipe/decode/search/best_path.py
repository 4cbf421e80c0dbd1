"""The best path through the lattice, and how close each of its letters came to losing."""

from typing import NamedTuple

import numpy as np

from graphpipe.grammar.hotwords.edges import WORD_EDGE
from graphpipe.grammar.hotwords.trie import after_word
from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.types.arrays import Bytes, Floats, Records

from .lattice import BEGINNING, JOIN, find_slacks, join
from .prefix_tree import ROOT
from .state import NONE, Graph, Record, Workspace, spoken

SPACE = ord(" ")
STEP = np.dtype(
    (
        np.record,
        [
            ("node", "<i4"),
            ("symbol", "<i4"),
            ("start", "<i4"),  # NONE for a symbol without tokens
            ("previous_end", "<i4"),
            ("doubt", "<f4"),  # the cost of its weakest frame
            ("margin", "<f4"),  # what the best path with other letters here costs more
            ("text_end", "<i4"),
        ],
    )
)


class PathSpace(NamedTuple):
    steps: Records
    text: Bytes
    margins: Floats  # by byte of the text
    rival_text: Bytes

    @staticmethod
    def with_room(room: int) -> "PathSpace":
        """For a path of so many bytes."""
        texts = np.empty((2, room), np.uint8)
        return PathSpace(np.empty(room // 2, STEP), texts[0], np.empty(room, np.float32), texts[1])


class Ending(NamedTuple):
    node: int
    cost: float
    acoustic_cost: float
    last_end: int  # the frame after the last token
    is_final: bool


@kernel
def find_ending(graph: Graph, work: Workspace, may_end: bool) -> tuple[int, float, float, int, bool]:
    """Joins the hypotheses that can end the sentence; if none can, or may, it takes the best as it is.

    The lattice needs room for a node for each of them.
    """
    status, best = work.status[0], work.active[0]
    node, lowest = NONE, np.inf
    for hypothesis in work.active[: status.num_active * may_end]:
        cost = _final_cost(graph, hypothesis)
        if cost < lowest:
            node = hypothesis.history if node == NONE else join(work, hypothesis.history, node, lowest - cost)
            best, lowest = hypothesis, cost
        elif cost < np.inf:
            node = join(work, node, hypothesis.history, cost - lowest)
    is_final = node != NONE
    if not is_final:
        node, lowest = best.history, best.cost - best.look_ahead
    last_end = best.last_end if best.place == ROOT else best.previous_end
    cost, acoustic_cost = status.cost + lowest, best.acoustic_cost
    return node, status.acoustic_cost + cost, status.acoustic_cost + acoustic_cost, last_end, is_final


@subkernel
def _final_cost(graph: Graph, hypothesis: Record) -> float:
    if hypothesis.place != ROOT or hypothesis.caller != NONE:
        return np.inf
    cost = hypothesis.cost - hypothesis.look_ahead + graph.main.finals[hypothesis.state] * graph.main.scale
    if graph.main.is_over_tokens:
        cost -= graph.bias.phrases.gain[after_word(graph.bias.phrases, hypothesis.match, WORD_EDGE)]
    return cost


@kernel
def trace_best_path(graph: Graph, lattice: Records, beam: float, space: PathSpace) -> tuple[int, int]:
    """To the last node. Returns the numbers of steps and bytes, and writes them if there is room."""
    for node in lattice:
        node.slack, node.mark = np.inf, NONE
    index, num_steps, size = len(lattice) - 1, 0, 0
    while index != BEGINNING:
        if lattice[index].symbol != JOIN:
            num_steps, size = num_steps + 1, size + len(spoken(graph, lattice[index].symbol).text)
        index = lattice[index].previous
    if num_steps <= len(space.steps) and size <= len(space.text):
        _write_path(graph, lattice, space.steps[:num_steps], space.text[:size])
        lattice[-1].slack = 0
        find_slacks(lattice, beam)
        _find_margins(graph, lattice, beam, space, size)
        _give_margins_to_steps(space, num_steps)
    return num_steps, size


@subkernel
def _write_path(graph: Graph, lattice: Records, steps: Records, text: Bytes) -> None:
    """Each node of the path is marked with the length of the text up to it."""
    index, num_steps, size = len(lattice) - 1, len(steps), len(text)
    while index != BEGINNING:
        node = lattice[index]
        node.mark = size
        if node.symbol != JOIN:
            num_steps -= 1
            write_step(steps[num_steps], lattice, index, size)
            size = prepend(text, size, spoken(graph, node.symbol).text)
        index = node.previous
    lattice[BEGINNING].mark = 0


@subkernel
def write_step(step: Record, lattice: Records, index: int, text_end: int) -> None:
    node = lattice[index]
    step.node, step.symbol, step.start, step.previous_end = index, node.symbol, node.start, node.previous_end
    step.doubt, step.margin, step.text_end = node.cost, 0, text_end


@subkernel
def prepend(text: Bytes, begin: int, piece: Bytes) -> int:
    """Writes what there is room for before `begin`, and returns the new beginning."""
    count = min(begin, len(piece))
    for back in range(1, count + 1):
        text[begin - back] = piece[len(piece) - back]
    return begin - count


@subkernel
def _find_margins(graph: Graph, lattice: Records, beam: float, space: PathSpace, size: int) -> None:
    """Each join has a rival: the best path through its dearer past. It leaves the best path and returns."""
    for place in range(size):
        space.margins[place] = beam
    for index in range(BEGINNING + 1, len(lattice)):
        if lattice[index].symbol != JOIN or lattice[index].slack + lattice[index].cost > beam:
            continue
        last = index
        while lattice[last].mark == NONE:
            last = lattice[last].following
        first, rival_begin = _write_rival(graph, lattice, index, last, space.rival_text)
        begin, end = _difference(
            space.text, lattice[first].mark, lattice[last].mark, space.rival_text[rival_begin:]
        )
        for place in range(max(begin, 0), min(end, size)):
            space.margins[place] = min(space.margins[place], lattice[index].slack + lattice[index].cost)


@subkernel
def _write_rival(graph: Graph, lattice: Records, joint: int, last: int, text: Bytes) -> tuple[int, int]:
    """Its text goes to the end of `text`. Returns the node where it branches off, and the text's place."""
    size, index = 0, joint
    while index != last:
        index = lattice[index].following
        if lattice[index].symbol != JOIN:
            for byte in spoken(graph, lattice[index].symbol).text:
                text[min(size, len(text) - 1)] = byte
                size += 1
    begin = prepend(text, len(text), text[: min(size, len(text))])
    index = lattice[joint].other
    while lattice[index].mark == NONE:
        if lattice[index].symbol != JOIN:
            begin = prepend(text, begin, spoken(graph, lattice[index].symbol).text)
        index = lattice[index].previous
    return index, begin


@subkernel
def _difference(text: Bytes, begin: int, end: int, rival: Bytes) -> tuple[int, int]:
    """The part of text[begin:end] that the rival has otherwise, or else the letters next to it."""
    first, last = 0, len(rival)
    while begin < end and first < last and text[begin] == rival[first]:
        begin, first = begin + 1, first + 1
    while begin < end and first < last and text[end - 1] == rival[last - 1]:
        end, last = end - 1, last - 1
    if begin == end and first == last:
        return 0, 0
    has_letters = end - begin > 1 or (end > begin and text[begin] != SPACE)
    return (begin, end) if has_letters else (begin - 1, end + 1)


@subkernel
def _give_margins_to_steps(space: PathSpace, num_steps: int) -> None:
    begin = 0
    for step in space.steps[:num_steps]:
        step.margin = np.inf
        for place in range(begin, step.text_end):
            if space.text[place] != SPACE:
                step.margin = min(step.margin, space.margins[place])
        begin = step.text_end
