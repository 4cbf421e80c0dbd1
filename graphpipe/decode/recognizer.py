"""Decodes in the user's own program, with one graph for all requests and each request's own lists."""

import numbers
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from graphpipe.errors import ConfigError, ScoresError
from graphpipe.formats.entries import GivenList, entries_of
from graphpipe.grammar.hotwords.read import hotword_entries
from graphpipe.parallel import available_cores, limit_threads, ordered_map
from graphpipe.types.emissions import as_scores, without_padding

from .context import Context
from .folder import read_graph
from .pruning import Pruning
from .request import make_context
from .result import Result
from .stream import Stream

MAX_NBEST = 10_000
# Stands for any larger option, infinity too. The kernels count in integers.
_UNLIMITED = 10**9


class Recognizer:
    """Any number of threads may use one at once. Processes that open the same folder share its memory."""

    def __init__(
        self,
        folder: str | os.PathLike[str],
        *,
        beam: float | None = None,
        max_active: int | None = None,
        min_active: int | None = None,
        frame_ms: float | None = None,
    ) -> None:
        """`folder` was built with target=python. The options replace the `eval.*` keys of that build."""
        self._folder = Path(folder).expanduser().absolute()
        self._graph = read_graph(self._folder)
        if frame_ms is not None:
            self._graph = replace(self._graph, frame_ms=float(_number("frame_ms", frame_ms, 1e-3)))
        built = self._graph.pruning
        self._pruning = Pruning(
            float(_number("beam", beam, 1e-3) or built.beam),
            int(_number("max_active", max_active, 2) or built.max_active),
            int(built.min_active if min_active is None else _number("min_active", min_active, 0)),
        )

    @property
    def tokens(self) -> Sequence[str]:
        """The name of each column of the scores."""
        return self._graph.speller.tokens.names

    @property
    def runtime_slots(self) -> Sequence[str]:
        return [slot.name for slot in self._graph.runtime_slots]

    @property
    def model(self) -> str | None:
        """The speech model that the graph was built for, if the build named one."""
        return self._graph.model

    def context(
        self, slots: Mapping[str, GivenList] | None = None, hotwords: GivenList | None = None
    ) -> Context:
        """A request's lists. Each is some phrases, a mapping from phrases to weights, or the Path of a file.

        A slot's weights are counts, and a hotword's are boosts. See `dropped` on the result.
        """
        if not isinstance(slots, Mapping | None):
            raise ConfigError("`slots` must map names to lists.", 'Write slots={"CONTACT": names}.')
        filled = {name: entries_of(given, f"slots[{name!r}]") for name, given in (slots or {}).items()}
        favoured = [] if hotwords is None else [hotword_entries(entries_of(hotwords, "hotwords").phrases())]
        return make_context(self._graph, filled, favoured)

    def decode(self, scores: Any, context: Context | None = None, nbest: int = 1) -> Result:
        """`scores` is frames by columns: logits, log-probabilities or probabilities, in NumPy or torch."""
        return self.stream(context, nbest).finish(scores)

    def decode_batch(
        self,
        batch: Iterable[Any],
        context: Context | Sequence[Context | None] | None = None,
        nbest: int = 1,
        *,
        lengths: Iterable[int] | None = None,
        threads: int | None = None,
    ) -> list[Result]:
        """On all cores. `context` is one for all, or one for each. `lengths` cuts the padding off."""
        utterances = list(batch)
        contexts = context if isinstance(context, Sequence) else [context] * len(utterances)
        ends = [None] * len(utterances) if lengths is None else list(lengths)
        if not len(utterances) == len(contexts) == len(ends):
            counts = f"{len(utterances)} utterances, {len(contexts)} contexts and {len(ends)} lengths"
            raise ConfigError(f"There are {counts}.", "Give one of each for each utterance.")

        def decode(index: int) -> Result:
            try:
                scores = as_scores(utterances[index], self._graph.num_columns)
                return self.decode(without_padding(scores, ends[index]), contexts[index], nbest)
            except ScoresError as error:
                raise ScoresError(f"Utterance {index} of the batch: {error.cause}", error.remedy) from None

        with limit_threads(int(_number("threads", threads, 1) or available_cores())):
            return list(ordered_map(decode, range(len(utterances))))

    def stream(self, context: Context | None = None, nbest: int = 1) -> Stream:
        """For one utterance or a whole recording, chunk by chunk. `nbest` is for the final result."""
        if not (isinstance(nbest, numbers.Integral) and 1 <= nbest <= MAX_NBEST):
            raise ConfigError(f"nbest is {nbest!r}.", f"Give a whole number from 1 to {MAX_NBEST:,}.")
        if context is None:
            context = self._plain_context
        if not isinstance(context, Context) or context.graph is not self._graph:
            raise ConfigError(
                "The context was not made by this recognizer.",
                "Make it with recognizer.context(), in the process that uses it.",
            )
        return Stream(context, self._pruning, int(nbest))

    @cached_property
    def _plain_context(self) -> Context:
        return self.context()

    def __getstate__(self) -> dict[str, Any]:
        """Another process maps the folder for itself. A copy of the arrays would share no memory."""
        state = vars(self) | {"_graph": {"frame_ms": self._graph.frame_ms, "model": self._graph.model}}
        state.pop("_plain_context", None)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _graph=replace(read_graph(state["_folder"]), **state["_graph"]))


def _number(name: str, value: Any, lowest: float) -> Any:
    if value is None:
        return None
    if not (isinstance(value, numbers.Real) and float(value) >= lowest):
        raise ConfigError(f"{name} is {value!r}.", f"Give a number of at least {lowest:g}.")
    return min(float(value), _UNLIMITED)
