"""Sound as a model takes it: one channel at its own rate, block by block."""

import numbers
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from graphpipe.errors import ConfigError, InputError
from graphpipe.types.arrays import Floats

from .extra import from_audio_extra

with from_audio_extra():
    import soundfile
    import soxr

MIN_RATE, MAX_CHANNELS = 1000, 64
_BLOCK = 1 << 16
_CONVERT = "Give WAV, FLAC, MP3, Ogg, Opus, AIFF or SPHERE. To convert a file: ffmpeg -i FILE out.flac"


def read_sound(path: Path, rate: int) -> Iterator[Floats]:
    try:
        with path.open("rb") as file:
            if not file.peek(1):
                return
        with soundfile.SoundFile(path) as sound:
            if sound.samplerate < MIN_RATE:
                raise InputError(path, None, f"its rate, {sound.samplerate} Hz, is too low.", _CONVERT)
            yield from _mixed_and_resampled(_blocks_of(path, sound), sound.samplerate, rate)
    except OSError as error:
        raise InputError(path, None, f"cannot be read: {error.strerror}.", "Check the path.") from error
    except (soundfile.SoundFileError, TypeError) as error:  # the latter is for .raw, which has no header
        reason = str(getattr(error, "error_string", error)).rstrip(".")
        raise InputError(path, None, f"cannot be read as sound: {reason}.", _CONVERT) from error


def converted_samples(samples: Any, sample_rate: int | None, rate: int) -> Iterator[Floats]:
    """From an array: floats from -1 to 1 or signed integers, perhaps with a column for each channel."""
    if not (isinstance(sample_rate, numbers.Real) and sample_rate >= MIN_RATE):
        raise ConfigError(f"sample_rate is {sample_rate!r}.", "With an array, give its samples a second.")
    samples = np.asarray(samples)
    rows = samples[:, None] if samples.ndim == 1 else samples
    is_sound = rows.dtype.kind == "f" or rows.dtype in (np.int16, np.int32)
    if not (is_sound and rows.ndim == 2 and 0 < rows.shape[1] <= MAX_CHANNELS and np.isfinite(rows).all()):
        raise ConfigError(
            f"The sound holds {samples.dtype} in the shape {samples.shape}, or a value that is not finite.",
            "Give floats, int16 or int32, with a row for each sample and a column for each channel.",
        )
    peak = np.float32(1 if rows.dtype.kind == "f" else -np.iinfo(rows.dtype).min)
    blocks = (rows[first : first + _BLOCK] / peak for first in range(0, len(rows), _BLOCK))
    return _mixed_and_resampled(blocks, sample_rate, rate)


def _blocks_of(path: Path, sound: Any) -> Iterator[Floats]:
    # To the end of the data: the length in the header may be a guess, as in an MP3.
    while len(block := sound.read(_BLOCK, "float32", always_2d=True)):
        if not np.isfinite(block).all():
            raise InputError(path, None, "it has samples that are NaN or infinite.", "Save the sound again.")
        yield block


def _mixed_and_resampled(blocks: Iterable[Floats], given_rate: float, rate: int) -> Iterator[Floats]:
    resampler = soxr.ResampleStream(given_rate, rate, 1)
    for block in blocks:
        yield resampler.resample_chunk(block.mean(axis=1, dtype=np.float32))
    yield resampler.resample_chunk(np.empty(0, np.float32), last=True)
