"""95% intervals from drawing whole utterances again, because the errors within one come together."""

from collections.abc import Sequence

import numpy as np

from graphpipe.types.arrays import Floats

_RESAMPLES = 2000
_BOUNDS = (2.5, 97.5)


def rate_interval(errors: Sequence[int], lengths: Sequence[int]) -> tuple[float, float]:
    """In percent, from each utterance's counts."""
    drawn_errors, drawn_lengths = _drawn_sums(np.array([errors, lengths], float)).T
    low, high = np.percentile(100 * drawn_errors / drawn_lengths.clip(1), _BOUNDS).tolist()
    return low, high


def ties_with(best: Sequence[int], others: Sequence[Sequence[int]]) -> list[bool]:
    """Whether the interval of each one's difference in errors holds zero. All are drawn with the same
    utterances, so what makes an utterance hard for all of them cancels out."""
    differences = _drawn_sums(np.array(others, float) - best)
    return (np.percentile(differences, _BOUNDS[0], axis=0) <= 0).tolist()


def _drawn_sums(counts: Floats) -> Floats:
    """`counts` has a column for each utterance. The result has a row for each draw."""
    rng, size = np.random.default_rng(0), counts.shape[1]
    return np.array([counts @ np.bincount(rng.choice(size, size), minlength=size) for _ in range(_RESAMPLES)])
