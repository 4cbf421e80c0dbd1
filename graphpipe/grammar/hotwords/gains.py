"""What a hotword gains if the list does not say. docs/hotwords.md has the measurements."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphpipe.lang.alphabet import UNSPACED
from graphpipe.types.arrays import Flags, Floats, Ints, offsets_of
from graphpipe.types.artifact import artifact

from .read import HotwordEntries
from .vocabulary import Matched

# The longer a phrase, the less likely it is to be heard by chance. Past LONG, a letter counts for less.
A_LETTER, LONG, A_FURTHER_LETTER = 1.75, 12, 0.5
# A character of a script without spaces says about as much as this many letters.
_LETTERS_A_CHARACTER = 3
# The gain falls by A_DOUBLING each time that the list doubles, but hardly changes below SHORT_LIST.
AT_FIRST, A_DOUBLING, SHORT_LIST = 3.0, 1.15, 50
# The LM asks at least about this much for the words that a hotword replaces, so it is not won back.
_RIVAL_COST = 6.0


@artifact
class HotwordList(NamedTuple):
    """As Hotwords, before the default gains are known."""

    offsets: Ints
    words: Ints
    boosts: Floats  # NaN where the list has none
    shares: Floats  # of the default gain
    rewards: Floats  # the part of the default gain that comes from the length and from the list's size
    num_words: int  # of the lexicon

    @staticmethod
    def of(entries: HotwordEntries, matched: Matched) -> "HotwordList":
        phrases, rows = entries.phrases, matched.entries
        letters = np.fromiter(map(_letters, phrases.words.names), np.int64, len(phrases.words))
        lengths = np.diff(offsets_of(letters[phrases.word_ids])[phrases.offsets])[rows]
        for_length = A_LETTER * lengths.clip(max=LONG) + A_FURTHER_LETTER * (lengths - LONG).clip(0)
        for_size = AT_FIRST - A_DOUBLING * math.log2(1 + len(phrases) / SHORT_LIST)
        return HotwordList(
            matched.offsets,
            matched.words,
            entries.boosts[rows],
            entries.shares[rows],
            for_length + for_size,
            matched.num_words,
        )

    @staticmethod
    def joined(lists: Sequence["HotwordList"]) -> "HotwordList":
        empty = HotwordList(
            np.zeros(1, np.int64), np.empty(0, np.int32), np.empty(0), np.empty(0), np.empty(0), 0
        )
        offsets, *columns, sizes = zip(empty, *lists, strict=True)
        words, boosts, shares, rewards = map(np.concatenate, columns)
        lengths = np.concatenate([np.diff(each) for each in offsets])
        return HotwordList(offsets_of(lengths), words, boosts, shares, rewards, max(sizes))


def _letters(word: str) -> int:
    characters = 0 if word.isascii() else sum(map(len, UNSPACED.findall(word)))
    return len(word) + (_LETTERS_A_CHARACTER - 1) * characters


@dataclass(frozen=True)
class DefaultGain:
    boost: float | None = None  # the same for every phrase
    strength: float = 1.0

    def boosts_of(self, hotwords: HotwordList, costs: Floats, scale: float) -> Floats:
        """`costs` has what G, with the LM at this scale, asks for each of `hotwords.words`."""
        lm_costs = np.diff(np.append(0, costs.cumsum())[hotwords.offsets])
        default = (
            (lm_costs - scale * _RIVAL_COST + hotwords.rewards).clip(0) if self.boost is None else self.boost
        )
        boosts = np.where(
            np.isnan(hotwords.boosts), self.strength * hotwords.shares * default, hotwords.boosts
        )
        return boosts.astype(np.float32)


class WordCosts(NamedTuple):
    """What a word costs with no history."""

    in_lm: Floats  # by word; infinite for one that the back-off state has no arc for
    new_word: float  # what such a word costs in a hotword

    def of(self, words: Ints) -> Floats:
        return np.where(self.lacks(words), np.float32(self.new_word), self.in_lm.take(words, mode="clip"))

    def lacks(self, words: Ints) -> Flags:
        return (words >= len(self.in_lm)) | np.isinf(self.in_lm.take(words, mode="clip"))


def word_costs(words: Ints, costs: Floats, num_words: int, are_unigrams: bool) -> WordCosts:
    """From the word arcs of the back-off state; or, in a grammar that has none, from all word arcs."""
    words, costs = words[np.isfinite(costs)], costs[np.isfinite(costs)]
    in_lm, median = np.full(num_words, np.inf, np.float32), float(np.median(costs)) if len(costs) else 0.0
    if are_unigrams:
        in_lm[words] = costs
        return WordCosts(in_lm, median)
    # A grammar without weights would let words in for nothing.
    return WordCosts(in_lm, max(math.log(num_words), median))
