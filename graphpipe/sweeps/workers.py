"""The processes that run a sweep's jobs on this machine. A job that is killed takes no other with it."""

import gc
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from logging.handlers import QueueHandler
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any

from loky import ProcessPoolExecutor

from graphpipe.config.schema import known_keys
from graphpipe.garbage import OBJECTS_BETWEEN_COLLECTIONS
from graphpipe.interrupts import signal_handler, stopped_by

from .job import JobResult

log = logging.getLogger("graphpipe")
_KILLED = (
    "Its process was ended before the job was done.\n"
    "If memory ran out, `graphpipe check` predicts the need; lm.prune and lm.order lower it."
)


class Workers:
    """Each has an executor of its own, because an executor that loses one process fails all of its jobs."""

    def __init__(self, count: int) -> None:
        # The workers stop when this pipe closes, which it does however the sweep ends.
        self._their_end, self._our_end = Pipe(duplex=False)
        self._executors: list[ProcessPoolExecutor] = []
        for _ in range(count):
            self._start()

    def run(self, jobs: Sequence[Callable[[], JobResult]]) -> list[JobResult]:
        waiting, idle = list(enumerate(jobs)), list(self._executors)
        running: dict[Future[Any], tuple[int, ProcessPoolExecutor]] = {}
        results = [JobResult(error=_KILLED) for _ in jobs]
        while waiting or running:
            while waiting and idle:
                (index, job), executor = waiting.pop(0), idle.pop()
                running[executor.submit(_run_with_log, job)] = index, executor
            # Without a timeout, Ctrl-C could not end the wait on Windows.
            for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
                index, executor = running.pop(future)
                try:
                    results[index], records = future.result()
                except BrokenExecutor:
                    executor, records = self._start(), []
                for record in records:
                    if log.isEnabledFor(record.levelno):
                        log.handle(record)
                idle.append(executor)
        return results

    def close(self) -> None:
        self._our_end.close()
        for executor in self._executors:
            executor.shutdown()

    def _start(self) -> ProcessPoolExecutor:
        environment = {"OPENBLAS_NUM_THREADS": os.environ.get("OPENBLAS_NUM_THREADS", "1")}
        executor = ProcessPoolExecutor(1, initializer=_prepare, initargs=[self._their_end], env=environment)
        self._executors.append(executor)
        # The process inherits this, so that Ctrl-C gives no traceback even while Python starts in it.
        with signal_handler(signal.SIGINT, signal.SIG_IGN):
            executor.submit(os.getpid)
        return executor


def _prepare(pipe: Connection) -> None:
    def stop_with_sweep() -> None:
        try:
            pipe.recv()
        except (EOFError, OSError):
            os.kill(os.getpid(), signal.SIGTERM)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # even if the sweep ignores it
    threading.Thread(target=stop_with_sweep, daemon=True).start()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    os.dup2(2, 1)  # the sweep's standard output is for its table
    sys.stdout = sys.stderr  # which holds no line back, to be lost when the worker is stopped
    log.setLevel(logging.DEBUG)
    known_keys()  # imports the stages, while the sweep still composes its jobs


def _run_with_log(job: Callable[[], JobResult]) -> tuple[JobResult, list[logging.LogRecord]]:
    records: SimpleQueue[logging.LogRecord] = SimpleQueue()
    log.handlers = [QueueHandler(records)]
    try:
        with stopped_by(signal.SIGTERM):
            result = job()
    except SystemExit:
        os._exit(1)
    return result, [records.get() for _ in range(records.qsize())]
