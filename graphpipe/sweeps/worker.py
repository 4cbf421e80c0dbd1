"""The process in which the basic launcher's jobs run, so that a sweep outlives a job that is killed.

It is a fresh interpreter: a notebook cannot be forked, and multiprocessing runs the caller's script again.
"""

import gc
import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from logging.handlers import QueueHandler
from queue import SimpleQueue
from typing import Any, NoReturn, TypeVar

from graphpipe.errors import GraphpipeError

Result = TypeVar("Result")
log = logging.getLogger("graphpipe")


class Worker:
    """One process serves call after call, so that the kernels are loaded once. A dead one is replaced."""

    def __init__(self) -> None:
        # At once, so that it imports while the sweep composes its jobs.
        self._process: subprocess.Popen[bytes] | None = _start()

    def call(self, function: Callable[[], Result]) -> Result:
        self._process = process = self._process or _start()
        assert process.stdin and process.stdout
        try:
            pickle.dump(function, process.stdin)
            process.stdin.flush()
            while isinstance(answer := pickle.load(process.stdout), logging.LogRecord):
                if log.isEnabledFor(answer.levelno):
                    log.handle(answer)
        except (BrokenPipeError, EOFError, pickle.UnpicklingError):
            self.close()
            status = process.returncode
            raise GraphpipeError(
                f"Its process was ended by signal {-status} ({signal.strsignal(-status)})."
                if status < 0
                else f"Its process ended with status {status}.",
                "If memory ran out, `graphpipe check` predicts the need; lm.prune and lm.order lower it.",
            ) from None
        if isinstance(answer, GraphpipeError):
            raise answer
        return answer

    def close(self) -> None:
        if process := self._process:
            self._process = None
            process.communicate()  # the end of its input stops it


def _start() -> subprocess.Popen[bytes]:
    # Ctrl-C is for the sweep, which then stops its worker. A handler, unlike SIG_IGN, is not inherited.
    script = (
        "import gc, signal; signal.signal(signal.SIGINT, lambda *_: None);"
        f"gc.set_threshold{gc.get_threshold()}; from {__name__} import serve; serve()"
    )
    environment = {"OPENBLAS_NUM_THREADS": "1", **os.environ}
    return subprocess.Popen(
        [sys.executable, "-P", "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
    )


class _Answers(QueueHandler):
    """The pipe to the sweep. It carries log records too, from any thread."""

    def __init__(self) -> None:
        logging.Handler.__init__(self)
        self._pipe = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # what a stage prints must not get into it

    def enqueue(self, answer: object) -> None:
        with suppress(BrokenPipeError):
            self._pipe.write(pickle.dumps(answer))
            self._pipe.flush()


def serve() -> NoReturn:
    answers = _Answers()
    log.addHandler(answers)
    log.setLevel(logging.DEBUG)
    calls: SimpleQueue[Callable[[], Any]] = SimpleQueue()
    try:
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        threading.Thread(target=_receive, args=[calls], daemon=True).start()
        _answer(_import_for_jobs)
        while True:
            answers.enqueue(_answer(calls.get()))
    except SystemExit as exit:
        sys.stdout.flush()
        os._exit(exit.code if isinstance(exit.code, int) else 1)


def _import_for_jobs() -> None:
    import_module("graphpipe.sweeps.job")
    import_module("graphpipe.engine.registry").registered_stages()


def _receive(calls: SimpleQueue[Callable[[], Any]]) -> None:
    """The input ends when the sweep does, in whatever way. A running job must end then too."""
    try:
        with suppress(EOFError):
            while True:
                calls.put(pickle.load(sys.stdin.buffer))
    finally:
        while True:  # a signal that comes together with Ctrl-C's may fail to wake the main thread
            os.kill(os.getpid(), signal.SIGTERM)
            time.sleep(1)


def _answer(function: Callable[[], object]) -> object:
    try:
        return function()
    except Exception as error:
        return as_job_error(error)


def as_job_error(error: Exception) -> GraphpipeError:
    """Any other error is a bug, whose traceback is logged in the process where it arose."""
    if isinstance(error, GraphpipeError):
        return error
    log.error("A job has met a bug:", exc_info=error)
    return GraphpipeError(repr(error))
