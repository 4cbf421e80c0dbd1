"""Gives the written form of a result the model's own capitals and punctuation."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from graphpipe.lang.pieces import CONTINUES, OPENS
from graphpipe.lang.punctuation import is_mark
from graphpipe.letter_case import fold
from graphpipe.types.arrays import Floats, Ints

from .context import Context
from .graph import SearchGraph

if TYPE_CHECKING:
    from .passage import Span


class HeardMark(NamedTuple):
    frame: int
    text: str  # with a space in front if it opens a word


class MarkListener:
    """A mark that passes like a blank is in no path. It counts as written where it is a frame's best."""

    def __init__(self, graph: SearchGraph) -> None:
        self._graph = graph
        self._last_column = graph.topology.blank
        self.marks: tuple[HeardMark, ...] = ()

    def listen(self, scores: Floats, first_frame: int) -> None:
        columns = self._graph.topology.marks
        if len(columns) and len(scores):
            best = scores.argmax(axis=1)
            frames = np.flatnonzero(np.isin(best, columns) & (np.diff(best, prepend=self._last_column) != 0))
            texts = (self._graph.token_text.of_columns([column]) for column in best[frames].tolist())
            self.marks += tuple(map(HeardMark, (first_frame + frames).tolist(), texts))
            self._last_column = best[-1]

    def take_before(self, frame: int) -> tuple[HeardMark, ...]:
        count = sum(mark.frame < frame for mark in self.marks)
        taken, self.marks = self.marks[:count], self.marks[count:]
        return taken


def as_the_model_wrote(
    outputs: list[str], symbols: Ints, spans: "list[Span]", marks: Sequence[HeardMark], context: Context
) -> list[str]:
    """`outputs` and `symbols` are by step of a path. A word that has its own written form keeps it."""
    graph, written = context.graph, list(outputs)
    edges = [*(span.first_step for span in spans), len(outputs)]
    if graph.writes_more_than_words:
        for first, end in pairwise(edges):
            text = graph.token_text.of_columns(_columns_of(symbols[first:end], context))
            word = outputs[first]
            if is_mark(word) and first > edges[0] and not text.startswith(" "):
                written[first] = CONTINUES + word
            elif word == graph.letter_case(word) and fold(text.strip(" ")) == fold(word):
                written[first] = text.strip(" ")
    steps = [step for step, output in enumerate(outputs) if output and output not in graph.marks]
    starts, openers = [span.start for span in spans], dict[int, str]()
    for frame, text in marks if steps else ():
        following = bisect_right(starts, frame)
        if following and frame < spans[following - 1].end:
            continue
        place = bisect_right(steps, edges[following] - 1)
        if place < len(steps) and (not place or text.startswith(" ")):
            openers[steps[place]] = openers.get(steps[place], "") + text.strip(" ")
        else:
            written[steps[place - 1]] += text.strip(" ")
    for step, opener in openers.items():
        written[step] = opener + written[step].removeprefix(OPENS)
    return written


def _columns_of(symbols: Ints, context: Context) -> Iterator[int]:
    main, request = context.search_graph.main, context.search_graph.request
    for symbol in symbols.tolist():
        network, row = (main, symbol) if symbol < len(main.symbols) else (request, symbol - len(main.symbols))
        begin, end = network.symbols["first_label"][row : row + 2]
        yield from (network.labels[begin:end] - 1).tolist()
