"""Turns what the operating system refuses into errors that a user can act on."""

from collections.abc import Iterator
from contextlib import contextmanager

from graphpipe.errors import LimitError, OutputError


@contextmanager
def system_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(
            f"{error.filename2 or error.filename or 'Cannot write the result'}: {error.strerror or error}.",
            "Check the free space and the permissions of out and cache_dir. "
            "`graphpipe cache clear` frees the cache's space.",
        ) from error
    except MemoryError as error:
        raise LimitError(
            "There is not enough memory.",
            "`graphpipe check` predicts the need; lm.prune and lm.order lower it.",
        ) from error
