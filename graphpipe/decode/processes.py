"""Searches on all cores, with the graph in memory once.

kaldi-decoder holds the GIL, so threads do not help. The caller cannot be forked, as it may be a notebook
or a launcher's worker with threads of its own. So a fresh interpreter loads the graph and forks from there.
"""

import multiprocessing
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

from graphpipe.errors import GraphpipeError
from graphpipe.parallel import limit_threads, ordered_map, thread_count
from graphpipe.types.arrays import Floats

from .search import Pruning, Search

# A batch ends at either size. Less work than one batch is not worth a process.
BATCH_FRAMES = 2000
BATCH_BYTES = 1 << 24


class SearchSettings(NamedTuple):
    graph: Path
    pruning: Pruning


class Heard(NamedTuple):
    words: list[int]
    reached_final: bool
    cpu_seconds: float


def search_all(settings: SearchSettings, utterances: Iterable[Floats]) -> list[Heard]:
    """The best path of each utterance. They are read no faster than they are searched."""
    batches = _batched(utterances)
    first = list(islice(batches, thread_count()))
    workers, batches = len(first), chain(first, batches)
    if workers > 1 and "fork" in multiprocessing.get_all_start_methods():
        return _search_in_child(settings, workers, batches)
    search = Search(settings.graph, settings.pruning)
    return [_hear(search, scores) for batch in batches for scores in batch]


def _batched(utterances: Iterable[Floats]) -> Iterator[list[Floats]]:
    batch, frames = [], 0
    for scores in utterances:
        batch.append(scores)
        frames += len(scores)
        if frames >= BATCH_FRAMES or frames * scores.strides[0] >= BATCH_BYTES:
            yield batch
            batch, frames = [], 0
    if batch:
        yield batch


def _hear(search: Search, scores: Floats) -> Heard:
    start = time.thread_time()
    path = search.best_path(scores)
    return Heard(path.words, path.reached_final, time.thread_time() - start)


def _search_in_child(settings: SearchSettings, workers: int, batches: Iterable[list[Floats]]) -> list[Heard]:
    command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
    with tempfile.TemporaryFile() as answer, tempfile.TemporaryFile() as log:
        # A child that died closes the pipe; its exit status tells of that below.
        with (
            suppress(BrokenPipeError),
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=answer, stderr=log) as child,
        ):
            for message in chain([(settings, workers)], batches, [None]):
                pickle.dump(message, cast(IO[bytes], child.stdin))
        if child.wait():
            log.seek(0)
            reason = log.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise GraphpipeError(
                f"The decoder ended with status {child.returncode}. {reason}".strip(),
                "If memory ran out, lower eval.beam, eval.max_active or threads, or prune the LM.",
            )
        answer.seek(0)
        return pickle.load(answer)


def serve() -> None:
    """The child's side: settings and batches come on standard input, and the results leave at the end."""

    def receive() -> Any:
        return pickle.load(sys.stdin.buffer)

    settings, workers = receive()
    _loaded(settings)
    with ProcessPoolExecutor(workers, multiprocessing.get_context("fork")) as pool, limit_threads(workers):
        pool.submit(int).result()  # forks them all now, before any thread starts
        heard = ordered_map(
            lambda batch: pool.submit(_hear_batch, settings, batch).result(), iter(receive, None)
        )
        pickle.dump(list(chain.from_iterable(heard)), sys.stdout.buffer)


@cache
def _loaded(settings: SearchSettings) -> Search:
    return Search(settings.graph, settings.pruning)


def _hear_batch(settings: SearchSettings, batch: list[Floats]) -> list[Heard]:
    return [_hear(_loaded(settings), scores) for scores in batch]
