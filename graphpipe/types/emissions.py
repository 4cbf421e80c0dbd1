"""A speech model's output on a set of utterances."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphpipe.errors import ScoresError

from .arrays import Floats

# What batches are padded with: by torch's pad_sequence, and by Transformers' Trainer.
_PADDINGS = (0, -100)


@dataclass(frozen=True)
class Emissions:
    """Each utterance's id and its logits, log-probabilities or probabilities, as frames by tokens.

    Every loop over it calls `read` anew, so only one utterance at a time need be in memory. The stage that
    gives it has `stored = False`.
    """

    read: Callable[[], Iterator[tuple[str, Floats]]]

    def __iter__(self) -> Iterator[tuple[str, Floats]]:
        return self.read()


def as_scores(scores: Any, num_columns: int, name: str = "The array") -> Floats:
    """A read-only view or copy in float32, as frames by columns."""
    if hasattr(scores, "detach"):
        # NumPy can take neither a torch tensor that has a gradient, nor bfloat16.
        scores = scores.detach().cpu().float() if scores.is_floating_point() else scores.cpu()
    remedy = f"Give floats, as frames by {num_columns} columns. Several utterances go to decode_batch."
    try:
        scores = np.asarray(scores)
    except ValueError:
        raise ScoresError(f"{name} has parts of different shapes.", remedy) from None
    if scores.ndim == 3 and len(scores) == 1:
        scores = scores[0]
    if scores.ndim in (1, 2) and not len(scores):
        scores = np.empty((0, num_columns), np.float32)
    if scores.ndim != 2 or scores.dtype.kind != "f":
        raise ScoresError(f"{name} holds {scores.dtype} in the shape {scores.shape}.", remedy)
    if scores.shape[1] != num_columns:
        raise ScoresError(
            f"{name} has {scores.shape[1]} columns, for {num_columns} tokens with the blank.",
            "Transpose it to frames x tokens."
            if len(scores) == num_columns
            else "lang.tokens must be the token file of the model that gave these scores.",
        )
    view = np.ascontiguousarray(scores, np.float32).view()
    view.flags.writeable = False
    return view


def without_padding(scores: Floats, length: Any) -> Floats:
    """The first `length` frames. Without a length, the last frames go if they hold nothing but padding."""
    if length is None:
        length = len(scores)
        while length and scores[length - 1, 0] in _PADDINGS and not np.ptp(scores[length - 1]):
            length -= 1
    # Toolkits also give lengths in samples, or as shares of the longest. Either would pass as a slice.
    if not (0 <= length <= len(scores) and length == int(length)):
        raise ScoresError(
            f"Its length is {length}, and it has {len(scores):,} frames.",
            "Give `lengths` in frames of the scores: not in samples, nor as shares of the longest.",
        )
    return scores[: int(length)]
