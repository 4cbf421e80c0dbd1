"""Threads for kernels. Work is cut by size, never by thread count, so results are the same on any machine."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from contextvars import ContextVar, copy_context
from itertools import islice, pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Item = TypeVar("Item")
Result = TypeVar("Result")

# Small enough that a block's arrays stay in the CPU's cache, large enough to hide the call from Python.
BLOCK_SIZE = 1 << 15
# Past this, the one thread that takes the results in order cannot keep up.
MAX_DEFAULT_THREADS = 16

_threads: ContextVar[int | None] = ContextVar("threads", default=None)


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_count() -> int:
    return _threads.get() or min(available_cores(), MAX_DEFAULT_THREADS)


@contextmanager
def limit_threads(count: int | None) -> Iterator[None]:
    token = _threads.set(count)
    try:
        yield
    finally:
        _threads.reset(token)


def ordered_map(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, on threads. It runs only a few items ahead of its reader, so memory stays bounded."""
    threads = thread_count()
    if threads == 1:
        yield from map(function, items)
        return
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def run_ahead(items: Generator[Item, None, None]) -> Iterator[Item]:
    """For items that must be made in order: a thread makes the next ones while the reader uses this one."""
    if thread_count() == 1:
        yield from items
        return
    context = copy_context()

    def fetch() -> list[Item]:
        return context.run(lambda: list(islice(items, 1)))

    with closing(items), ThreadPoolExecutor(1) as thread:
        pending = deque(thread.submit(fetch) for _ in range(2))
        while fetched := pending.popleft().result():
            pending.append(thread.submit(fetch))
            yield from fetched


def for_each_span(
    kernel: Callable[..., Result], spans: Iterable[tuple[int, ...]], *arguments: Any
) -> list[Result]:
    """Call `kernel(begin, end, *arguments)` for each span, on threads."""
    return list(ordered_map(lambda span: kernel(*span, *arguments), spans))


def even_spans(begin: int, end: int) -> list[tuple[int, int]]:
    return list(pairwise([*range(begin, end, BLOCK_SIZE), end]))


def row_spans(offsets: NDArray[np.integer[Any]]) -> list[tuple[int, int]]:
    """Cut the rows of an offset table into spans of about BLOCK_SIZE items each."""
    marks = np.arange(int(offsets[0]) + BLOCK_SIZE, int(offsets[-1]), BLOCK_SIZE, dtype=offsets.dtype)
    return list(pairwise(sorted({0, *np.searchsorted(offsets, marks).tolist(), len(offsets) - 1})))
