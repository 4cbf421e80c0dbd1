"""The entry point: it sets the process up for one short job, and turns errors into exit codes."""

import atexit
import errno
import gc
import logging
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from io import TextIOWrapper
from typing import NoReturn

from graphpipe.engine.system import system_errors
from graphpipe.errors import GraphpipeError
from graphpipe.garbage import OBJECTS_BETWEEN_COLLECTIONS
from graphpipe.interrupts import stopped_by

# What a shell reports after SIGPIPE, a signal that Windows lacks.
_BROKEN_PIPE_STATUS = 141


def main() -> NoReturn:
    status = 1
    # Registered first, so it runs last. It skips freeing each object, which is slow once Numba is loaded.
    atexit.register(lambda: _exit_at_once(status))
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    # We do no linear algebra, and OpenBLAS's idle threads would spin on the cores that we need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.getLogger("graphpipe").addHandler(logging.StreamHandler())
    logging.getLogger("graphpipe").setLevel(logging.INFO)
    status = exit_status(sys.argv[1:])
    sys.exit(status)


def exit_status(words: list[str]) -> int:
    try:
        with stopped_by(signal.SIGINT, signal.SIGTERM):
            status = _dispatcher_for(words)(words)
            sys.stdout.flush()
    except GraphpipeError as error:
        print(f"graphpipe: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("graphpipe: interrupted.", file=sys.stderr)
        return 128 + signal.SIGINT
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # the latter is Windows's for a closed pipe
            raise
        return _BROKEN_PIPE_STATUS
    except SystemExit as exit:
        return exit.code if isinstance(exit.code, int) else 1
    return status


def _dispatcher_for(words: list[str]) -> Callable[[list[str]], int]:
    with system_errors():
        # These have no config, and so do not wait for Hydra to load.
        if words[:1] == ["transcribe"]:
            from .transcribe import dispatch
        elif words[:1] == ["compile"]:
            from .compile import dispatch
        else:
            from .commands import dispatch
    return dispatch


def _exit_at_once(status: int) -> NoReturn:
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(status)
