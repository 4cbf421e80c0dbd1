"""One utterance, fed chunk by chunk."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

from graphpipe.errors import GraphpipeError
from graphpipe.grammar.reject import REJECT_WORD, reject_labels
from graphpipe.types.emissions import as_scores

from .as_written import MarkListener
from .context import Context
from .passage import PathPassage
from .pruning import Pruning
from .result import Details, Result
from .search.search import Path, Search

# Every so many frames, the words that are older than OPEN_FRAMES are settled and their lattice is dropped.
# It goes by the frames and not by the chunks, so that any cut into chunks gives the same result.
SETTLING_FRAMES, OPEN_FRAMES = 4096, 1024


class _Reading(NamedTuple):
    extra_cost: float
    passages: tuple[PathPassage, ...]


class _Rejection:
    """The one passage of a rejected result. It has no words, so that a program cannot act on them."""

    text = ""

    def details(self) -> Details:
        return Details([REJECT_WORD], "", [], [], rejected=True)


class Stream:
    """For one thread at a time. Make one with `Recognizer.stream`."""

    def __init__(self, context: Context, pruning: Pruning, nbest: int) -> None:
        self._context = context
        self._nbest = nbest
        self._may_reject = bool(reject_labels(context.graph.words))
        self._search = Search(context.search_graph, pruning, context.graph.num_columns)
        self._listener = MarkListener(context.graph)
        self._settled = [_Reading(0.0, ())]
        self.acoustic_cost = 0.0  # the part of the last result's cost that its tokens have
        self._result: Result | None = None

    def feed(self, scores: Any) -> Result:
        """Take the next frames, and return the best words so far. Later frames may change them."""
        self.accept(scores)
        return self._current_result(is_over=False, nbest=1)

    def accept(self, scores: Any) -> None:
        """As `feed`, without the work for a partial result."""
        self._advance(scores, is_last=False)

    def finish(self, scores: Any = ()) -> Result:
        """Take any last frames, and return the final result."""
        if not self._result or len(scores):
            self._advance(scores, is_last=True)
            self._result = self._current_result(is_over=True, nbest=self._nbest)
        return self._result

    def _advance(self, scores: Any, is_last: bool) -> None:
        if self._result:
            raise GraphpipeError("This stream is finished.", "Make a new stream for the next utterance.")
        rest = as_scores(scores, self._context.graph.num_columns)
        self._listener.listen(rest, self._search.frame)
        while len(rest) >= (room := SETTLING_FRAMES - self._search.frame % SETTLING_FRAMES):
            self._search.advance(rest[:room])
            self._settle()
            rest = rest[room:]
        self._search.advance(rest, is_last)

    def _current_result(self, is_over: bool, nbest: int) -> Result:
        ending = self._search.ending(is_over)
        best = PathPassage(
            self._search.best_path(ending.node), ending.last_end, self._context, self._listener.marks
        )
        is_cut_short = is_over and not ending.is_final
        first, *rest = self._readings(best, ending.node, 1 if self._may_reject and is_cut_short else nbest)

        def result_of(reading: _Reading, others: Sequence[Result] = ()) -> Result:
            has_nothing = is_over and not any(passage.text for passage in reading.passages)
            is_rejected = self._is_rejected(reading) or (self._may_reject and (is_cut_short or has_nothing))
            passages = [_Rejection()] if is_rejected else reading.passages
            return Result(passages, ending.cost + reading.extra_cost, ending.is_final, others)

        self.acoustic_cost = ending.acoustic_cost
        return result_of(first, list(map(result_of, rest)))

    def _is_rejected(self, reading: _Reading) -> bool:
        return self._may_reject and any(
            REJECT_WORD in self._context.outputs_of(each.path.steps["symbol"]) for each in reading.passages
        )

    def _readings(self, best: PathPassage, node: int, count: int) -> list[_Reading]:
        """The best ways to go on from a settled reading to the node."""
        if count == 1:
            return [_Reading(0.0, (*self._settled[0].passages, best))]
        others = self._search.other_paths(node, count - 1)
        passages = [best, *(replace(best, path=path, best=best) for path in others)]
        ways = [
            _Reading(settled.extra_cost + passage.path.extra_cost, (*settled.passages, passage))
            for settled, passage in product(self._settled, passages)
        ]
        by_text: dict[str, _Reading] = {}
        for way in sorted(ways, key=lambda way: way.extra_cost):
            by_text.setdefault("" if self._is_rejected(way) else Result(way.passages, 0, False).text, way)
            if len(by_text) == count:
                break
        return list(by_text.values())

    def _settle(self) -> None:
        ending = self._search.ending(is_over=False)
        path = self._search.best_path(ending.node)
        cut = PathPassage(path, ending.last_end, self._context).step_to_cut_at(
            self._search.frame - OPEN_FRAMES
        )
        if cut:
            last, following = path.steps[cut - 1], path.steps[cut]
            before = Path(0.0, path.steps[:cut].copy(), path.text[: last["text_end"]])
            marks = self._listener.take_before(int(following["start"]))
            best = PathPassage(before, int(following["previous_end"]), self._context, marks)
            self._settled = self._readings(best, int(last["node"]), self._nbest)
            self._search.forget_up_to(int(last["node"]))
