"""Reads a path of the search as words with times and confidences, and as slots."""

import codecs
import math
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from graphpipe.grammar.slots.tags import WHOLE_LANGUAGE
from graphpipe.lang.pieces import whole_words

from .as_written import HeardMark, as_the_model_wrote
from .context import Context
from .result import Details, Slot, Word
from .search.search import Path
from .search.state import NONE

# A logistic model of whether a word is right. docs/recognizer.md says how it was fitted.
_BIAS, _PER_MARGIN, _PER_DOUBT = -0.6, 0.58, -0.45
# A stream is cut before one of this many words.
_PLACES_TO_CUT = 16


@dataclass
class Span:
    """A word, in frames."""

    text: str
    first_step: int
    start: int
    end: int = NONE
    margin: float = math.inf
    doubt: float = 0.0

    @property
    def confidence(self) -> float:
        evidence = _BIAS + _PER_MARGIN * self.margin + _PER_DOUBT * self.doubt
        return (1 + math.tanh(evidence / 2)) / 2


class _OpenSlot(NamedTuple):
    name: str
    first_step: int
    last_step: int


@dataclass
class PathPassage:
    path: Path
    last_end: int  # the frame after its last token
    context: Context
    marks: tuple[HeardMark, ...] = ()
    best: "PathPassage | None" = None  # of the same stretch, if this is an alternative
    text: str = field(init=False)

    def __post_init__(self) -> None:
        self.text = " ".join(filter(None, self.path.text.decode(errors="replace").split(" ")))

    def details(self) -> Details:
        graph, spans = self.context.graph, self.spans()
        seconds = graph.frame_ms / 1000
        words = [
            Word(span.text, round(span.start * seconds, 6), round(span.end * seconds, 6), span.confidence)
            for span in spans
        ]
        outputs = self.context.outputs_of(self.path.steps["symbol"])
        if graph.network.is_over_tokens:
            whole = {span.first_step: span.text for span in spans}
            outputs = [whole.get(step, "") for step in range(len(outputs))]
        slots = []
        for name, first, last in self._slot_steps(outputs):
            inside = [word for word, span in zip(words, spans, strict=True) if first < span.first_step < last]
            if inside:
                spoken, written = " ".join(word.word for word in inside), self._written(outputs[first:last])
                confidence = min(word.confidence for word in inside)
                slots.append(Slot(name, spoken, written, inside[0].start, inside[-1].end, confidence))
        shown = self._as_a_static_graph_writes(outputs)
        as_written = as_the_model_wrote(outputs, self.path.steps["symbol"], spans, self.marks, self.context)
        return Details(
            [word.text for word in whole_words(shown)], self._written(as_written), words, slots, False
        )

    def spans(self) -> list[Span]:
        spans: list[Span] = []
        begin, is_open, opened_at = 0, False, NONE
        has_separator = self.context.graph.topology.separator != NONE
        # A token may hold part of a character.
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        for index, (_, _, start, previous_end, doubt, margin, end) in enumerate(self.path.steps.tolist()):
            if start == NONE:
                continue
            if spans and spans[-1].end == NONE:
                spans[-1].end = max(previous_end, spans[-1].start + 1)
            piece, begin = self.path.text[begin:end], end
            is_open &= not piece.startswith(b" ")
            if letters := piece.strip(b" "):
                if not is_open:
                    spans.append(Span("", index, start if opened_at == NONE else opened_at))
                span, is_open = spans[-1], not piece.endswith(b" ")
                span.text, span.end = span.text + decoder.decode(letters), NONE
                span.margin, span.doubt = min(span.margin, margin), max(span.doubt, doubt)
            # A piece that only opens a word is its first token, whether or not the LM knows the word.
            opened_at = start if piece == b" " and not has_separator else NONE
        if spans and spans[-1].end == NONE:
            spans[-1].end = max(self.last_end, spans[-1].start + 1)
        return self._with_margins_of_best([span for span in spans if span.text])

    def step_to_cut_at(self, frame: int) -> int | None:
        """The first step of one of the last words that begin before the frame, outside any slot.

        Rivals that span a cut are lost, and confidences rest on them. So it goes where they are weakest.
        """
        slots = self._slot_steps(self.context.outputs_of(self.path.steps["symbol"]))
        places = [
            (before.margin + span.margin, span.first_step)
            for before, span in pairwise(self.spans())
            if span.start < frame and not any(first < span.first_step <= last for _, first, last in slots)
        ]
        return max(places[-_PLACES_TO_CUT:])[1] if places else None

    def _with_margins_of_best(self, spans: list[Span]) -> list[Span]:
        """An alternative's own words lose by as much as it does."""
        if self.best:
            margins = {(span.text, span.start): span.margin for span in self.best.spans()}
            for span in spans:
                span.margin = margins.get((span.text, span.start), -self.path.extra_cost)
        return spans

    def _slot_steps(self, outputs: list[str]) -> list[_OpenSlot]:
        """A slot that is still open ends with the path."""
        slots: list[_OpenSlot] = []
        unclosed: list[int] = []
        for step, output in enumerate(outputs):
            if (mark := self.context.graph.marks.get(output)) and mark.opens:
                unclosed.append(len(slots))
                slots.append(_OpenSlot(mark.slot, step, len(outputs)))
            elif mark and unclosed:
                index = unclosed.pop()
                slots[index] = slots[index]._replace(last_step=step)
        return slots

    def _as_a_static_graph_writes(self, outputs: list[str]) -> list[str]:
        graph, shown = self.context.graph, list(outputs)
        spoken = self.context.inputs_of(self.path.steps["symbol"])
        # Inner slots come later, and so have the last word.
        for name, first, last in [(WHOLE_LANGUAGE, 0, len(outputs)), *self._slot_steps(outputs)]:
            is_spoken = name in graph.shown_as_spoken
            for step in range(first, last):
                if outputs[step] not in graph.marks:
                    shown[step] = spoken[step] if is_spoken else outputs[step]
        return [name for name in shown if name and (graph.shows_marks or name not in graph.marks)]

    def _written(self, outputs: list[str]) -> str:
        names = (name for name in outputs if name and name not in self.context.graph.marks)
        return " ".join(word.text for word in whole_words(names))
