"""Turns what the operating system refuses into errors that a user can act on."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from graphpipe.errors import LimitError, OutputError

# What the loader of libraries and Python's threads say under a cap on memory. Neither sets errno.
_SIGNS_OF_NO_MEMORY = ("failed to map segment", "cannot map zero-fill", "allocate memory", "start new thread")


@contextmanager
def system_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if lacks_memory(error):
            raise LimitError(
                "There is not enough memory.",
                "Raise any cap on it (ulimit -v, or the job's limit), or set threads=1. "
                "`graphpipe check` predicts the need; lm.prune and lm.order lower it.",
            ) from error
        if isinstance(error, OSError) and not isinstance(error, BrokenPipeError):
            raise OutputError(
                f"{error.filename2 or error.filename or 'Cannot write the result'}: "
                f"{error.strerror or error}.",
                "Check the free space and the permissions of out and cache_dir. "
                "`graphpipe cache clear` frees the cache's space.",
            ) from error
        raise


def lacks_memory(error: BaseException) -> bool:
    if isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno):
        return getattr(error, "errno", errno.ENOMEM) == errno.ENOMEM
    if not isinstance(error, OSError | ImportError | RuntimeError):
        return False
    # Libraries wrap the loader's error in advice of their own.
    cause = error.__cause__ or error.__context__
    return any(sign in str(error) for sign in _SIGNS_OF_NO_MEMORY) or bool(cause and lacks_memory(cause))
