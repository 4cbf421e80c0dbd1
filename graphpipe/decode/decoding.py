"""Decodes a test set."""

import time
from bisect import bisect_left
from dataclasses import dataclass
from typing import NamedTuple

from graphpipe.notes import detail, examples, note, warn
from graphpipe.parallel import ordered_map
from graphpipe.progress import with_progress
from graphpipe.types.arrays import Floats
from graphpipe.types.artifact import artifact
from graphpipe.types.emissions import Emissions

from .context import Context
from .contexts import Contexts
from .greedy import TokenText
from .pruning import Pruning
from .result import Result
from .spans import Span
from .stream import Stream


@artifact
@dataclass(frozen=True)
class DecodedUtterance:
    id: str
    frames: int
    words: list[str]  # as spoken
    outputs: list[str]  # as a static graph writes them
    reached_final: bool
    greedy_text: str
    search_seconds: float  # of CPU time
    rejected: bool
    slots: list[Span]  # by the places of `words`


class BestPath(NamedTuple):
    result: Result
    acoustic_cost: float

    @property
    def graph_cost(self) -> float:
        return self.result.cost - self.acoustic_cost

    @property
    def reached_final(self) -> bool:
        return self.result.reached_final

    @property
    def words(self) -> list[str]:
        return self.result.text.split(" ") if self.result.text else []


def decode_all(emissions: Emissions, contexts: Contexts, may_widen: bool) -> list[DecodedUtterance]:
    """On all cores."""
    token_text = TokenText(contexts.graph.speller.tokens)

    def decode(task: tuple[str, Floats, Context]) -> DecodedUtterance:
        utterance, scores, context = task
        # Loading the kernels, which the first search of a process does, is no part of the search's time.
        best_path(scores[:0], context, context.graph.pruning, may_widen=False)
        start = time.thread_time()
        path = best_path(scores, context, context.graph.pruning, may_widen)
        seconds, greedy_text = time.thread_time() - start, token_text.of_best_tokens(scores)
        outputs = path.result.details.outputs
        return DecodedUtterance(
            utterance,
            len(scores),
            path.words,
            outputs,
            path.reached_final,
            greedy_text,
            seconds,
            path.result.rejected,
            _slot_spans(path.result),
        )

    tasks = ((utterance, scores, contexts[utterance]) for utterance, scores in emissions)
    return list(with_progress(ordered_map(decode, tasks), "decoding", "utterance"))


def _slot_spans(result: Result) -> list[Span]:
    starts = [word.start for word in result.words for _ in word.word.split(" ")]
    return [
        Span(slot.name, bisect_left(starts, slot.start), bisect_left(starts, slot.end))
        for slot in result.slots
    ]


def best_path(scores: Floats, context: Context, pruning: Pruning, may_widen: bool) -> BestPath:
    """With `may_widen`, a search that reaches no final state is repeated once, wider."""
    stream = Stream(context, pruning, nbest=1)
    path = BestPath(stream.finish(scores), stream.acoustic_cost)
    return (
        best_path(scores, context, pruning.widened(), False) if may_widen and not path.reached_final else path
    )


def note_search(decoding: list[DecodedUtterance], frame_ms: float) -> None:
    frames, seconds = sum(each.frames for each in decoding), sum(each.search_seconds for each in decoding)
    real_time_factor = seconds / (max(frames, 1) * frame_ms / 1000)
    unfinished = [each.id for each in decoding if not (each.reached_final or each.rejected)]
    detail(
        "decode",
        f"{len(decoding):,} utterances in {seconds:.2f} s of CPU time: "
        f"real-time factor {real_time_factor:.2g} at {frame_ms:g} ms a frame",
        utterances=len(decoding),
        search_seconds=round(seconds, 4),
        real_time_factor=real_time_factor,
        unfinished=unfinished,
    )
    if rejected := [utterance.id for utterance in decoding if utterance.rejected]:
        note(
            "rejected",
            f"{len(rejected):,} of {len(decoding):,}: {examples(rejected)}",
            rejected=len(rejected),
        )
    if unfinished:
        warn(
            "decode",
            f"{len(unfinished):,} reached no final state, so their best partial path is used "
            f"(a wider eval.beam may help): {examples(unfinished)}",
        )
