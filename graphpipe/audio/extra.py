"""Tells users how to get the libraries that sound needs."""

from collections.abc import Iterator
from contextlib import contextmanager

from graphpipe.errors import ConfigError


@contextmanager
def from_audio_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise ConfigError(
            f"Speech models and sound files need the extra `audio`, but {error.name} is not installed.",
            "Install it: pip install 'graphpipe-asr[audio]'",
        ) from error
