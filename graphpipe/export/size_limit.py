"""Finds how many n-grams a graph of some size has room for: a prediction first, then trial builds."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from graphpipe.compile.forecast import LgSize, chain_states, shrunk
from graphpipe.errors import ConfigError
from graphpipe.types.arrays import Floats
from graphpipe.types.lexicon import Spellings
from graphpipe.types.ngrams import NgramModel

# As shares of the limit: the smallest graph that is accepted, and the one that is aimed at.
_LEAST, _AIM = 0.9, 0.94
# A whole LM that is predicted to be so little above the limit may still fit.
_WORTH_A_TRY = 1.02
# After so many trials the predictions are of no help, and the range is halved instead.
_GUIDED_TRIALS = 6
_POINTS = 64
# Shares of the n-grams. Before a trial with more than the first, two cheap ones correct the prediction.
_DEAR, _CHEAP = 0.3, 0.1


def sizes_by_count(lm: NgramModel, worth: Floats, spellings: Spellings, whole: LgSize) -> dict[int, LgSize]:
    """LG's likely size for some numbers of the n-grams of most worth, from the 1-grams alone to all."""
    counts = np.unique(np.geomspace(len(lm.words), sum(lm.counts), _POINTS).round().astype(int))
    least_worth = np.sort(worth)[-counts - 1]  # the root is kept too
    # A history is a state of G for as long as the best of its n-grams stays.
    first_child = lm.trie.first_child
    histories = np.flatnonzero(np.diff(first_child))[1:]
    best = np.maximum.reduceat(worth[: first_child[-1]], first_child[histories])
    point = np.searchsorted(-least_worth, -best)
    chains = chain_states(spellings, len(lm.words))[lm.trie.word[histories]]
    states, in_chains = (np.bincount(point, each, len(counts)).cumsum() for each in (None, chains))
    return {
        int(count): shrunk(
            whole, count / counts[-1], (states[-1], in_chains[-1]), (states[at], in_chains[at])
        )
        for at, count in enumerate(counts)
    }


def fitting_count(
    limit: int,
    counts: Sequence[int],
    predicted: Sequence[float],
    measure: Callable[[int], int],
    earlier: int | None = None,
) -> int:
    """A number of n-grams whose graph was measured within the limit, and not far below it if any is.

    `predicted` has the likely bytes for each of the rising `counts`. `earlier` is tried first.
    """
    fewest, everything = counts[0], counts[-1]
    fits, too_many = fewest - 1, everything + 1
    trials: list[tuple[float, int]] = []  # the predicted and the measured bytes

    def guess() -> int:
        if len(trials) >= _GUIDED_TRIALS:
            return (fits + too_many) // 2
        if too_many > everything and _as_predicted(_WORTH_A_TRY * limit, trials) >= predicted[-1]:
            return everything
        return round(np.interp(_as_predicted(_AIM * limit, trials), predicted, counts))

    planned = [earlier] if earlier else []
    if not earlier and guess() - fewest > _DEAR * everything:
        planned = [fewest, fewest + round(_CHEAP * everything)]
    while too_many - fits > 1:
        count = min(max(planned.pop(0) if planned else guess(), fits + 1), too_many - 1)
        size = measure(count)
        trials.append((float(np.interp(count, counts, predicted)), size))
        fits, too_many = (count, too_many) if size <= limit else (fits, count)
        if _LEAST * limit <= size <= limit and (count == earlier or guess() != everything):
            break
    if fits < fewest:
        raise ConfigError(
            f"max_graph_size is {limit:,} bytes, and with only the LM's 1-grams the graph has {size:,}.",
            f"Set max_graph_size={_rounded_up(size)} or more, or keep fewer words with lm.max_words.",
        )
    return fits


def _as_predicted(size: float, trials: list[tuple[float, int]]) -> float:
    """What is predicted of a graph that really has this size, by the line through the last two trials."""
    if not trials:
        return size
    (predicted_before, before), (predicted, measured) = [(0.0, 0), *trials][-2:]
    slope = (predicted - predicted_before) / (measured - before) if measured != before else 0
    return predicted + (size - measured) * (slope if slope > 0 else 1)


def _rounded_up(size: int) -> str:
    unit, name = (1e6, "MB") if size >= 1e6 else (1e3, "kB")
    return f"{math.ceil(10 * size / unit) / 10}{name}"
