"""A speech model's output: for each utterance, a matrix of frames by tokens. Nothing is unpickled."""

import tokenize
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.lib.format import read_array

from graphpipe.errors import InputError, ScoresError
from graphpipe.types.arrays import Floats
from graphpipe.types.emissions import as_scores

from .ark import read_ark
from .text import split_fields

_HOW_TO_SAVE = "Save one float array of frames x tokens an utterance: numpy.savez(path, **{id: array})."
# NumPy lets the errors of the parsers below it through, and trusts the shape in a damaged header.
_DAMAGE = (
    ValueError,
    OSError,
    EOFError,
    BadZipFile,
    zlib.error,
    tokenize.TokenError,
    MemoryError,
    RuntimeError,
)


def read_emissions(path: Path, num_tokens: int) -> Iterator[tuple[str, Floats]]:
    """Each utterance's id and float32 scores, read one at a time."""
    for utterance, saved in read_matrices(path):
        try:
            with np.errstate(over="ignore"):
                scores = as_scores(saved, num_tokens, utterance)
        except ScoresError as error:
            raise InputError(path, None, error.cause, error.remedy) from error
        if not np.isfinite(scores.max(axis=1)).all():
            raise InputError(
                path, None, f"{utterance} has NaN or infinite scores.", "Run the model in float32 to dump it."
            )
        _refuse_other_scores(path, utterance, scores)
        yield utterance, scores


def read_matrices(path: Path) -> Iterator[tuple[str, Floats]]:
    """Each utterance's id and its matrix as it was saved."""
    seen = set()
    for utterance, scores in _read_arrays(path):
        if scores.ndim == 3 and len(scores) == 1:
            scores = scores[0]
        if scores.ndim != 2 or scores.dtype.kind != "f":
            cause = f"{utterance} is an array of {scores.dtype} with the shape {scores.shape}."
            raise InputError(path, None, cause, _HOW_TO_SAVE)
        if split_fields(utterance) != [utterance] or utterance in seen:
            cause = f"the utterance id {utterance!r} is repeated or holds white space."
            raise InputError(path, None, cause, "Give each utterance a one-word id of its own.")
        seen.add(utterance)
        yield utterance, scores
    if not seen:
        raise InputError(path, None, "there are no emissions in it.", _HOW_TO_SAVE)


def _read_arrays(path: Path) -> Iterator[tuple[str, Floats]]:
    if path.is_dir():
        # Hidden files are other programs' own, such as macOS's `._name.npy`.
        for file in sorted(path.glob("[!.]*.npy")):
            yield _read_npy(file)
    elif path.suffix.lower() == ".npy":
        yield _read_npy(path)
    elif path.suffix.lower() == ".npz":
        with _reading_numpy(path), ZipFile(path) as archive:
            for entry in archive.infolist():
                with archive.open(entry) as member:
                    yield entry.filename.removesuffix(".npy"), read_array(member, allow_pickle=False)
    else:
        yield from read_ark(path)


def _read_npy(path: Path) -> tuple[str, Floats]:
    with _reading_numpy(path), path.open("rb") as file:
        return path.stem, read_array(file, allow_pickle=False)


@contextmanager
def _reading_numpy(path: Path) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise InputError(path, None, f"cannot be read as NumPy arrays: {error}.", _HOW_TO_SAVE) from error


def _refuse_other_scores(path: Path, utterance: str, scores: Floats) -> None:
    """Any numbers pass for logits, but these two kinds would decode to nonsense."""
    if not scores.any() or scores.min() < 0 or _sum_to_one(scores):
        return
    if _sum_to_one(np.exp(-scores)):
        cause = f"{utterance} holds costs: log-probabilities without their minus sign."
    elif scores.max() <= 1:
        cause = f"{utterance} has scores from 0 to 1, like probabilities, but a frame's do not sum to 1."
    else:
        return
    raise InputError(path, None, cause, "Save the model's logits or log-probabilities, without padding.")


def _sum_to_one(scores: Floats) -> bool:
    return np.allclose(scores.sum(axis=1), 1, atol=0.02)
