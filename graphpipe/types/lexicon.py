"""Words and their spellings in tokens."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from .arrays import Flags, Floats, Ints, gather_rows, offsets_of, row_of_items
from .artifact import artifact
from .symbols import Symbols
from .tokens import Tokens


@artifact
class Spellings(NamedTuple):
    """Spelling i writes `word[i]` as `labels[offsets[i]:offsets[i + 1]]`.

    A word may have several spellings, in any order. None is empty, and none holds the blank.
    """

    word: Ints  # int32
    offsets: Ints  # int64
    labels: Ints  # int32: token labels, that is column + 1
    cost: Floats  # float32: -ln of the pronunciation's probability

    @staticmethod
    def of(
        words: Iterable[int], spellings: Sequence[Sequence[int]], costs: Sequence[float] | None = None
    ) -> "Spellings":
        return Spellings(
            np.fromiter(words, np.int32),
            offsets_of(np.fromiter(map(len, spellings), np.int64)),
            np.fromiter(chain.from_iterable(spellings), np.int32),
            np.zeros(len(spellings), np.float32) if costs is None else np.array(costs, np.float32),
        )

    def labels_of(self, spelling: int) -> Ints:
        return self.labels[self.offsets[spelling] : self.offsets[spelling + 1]]

    def take(self, rows: Ints) -> "Spellings":
        offsets, items = gather_rows(self.offsets, rows)
        return Spellings(self.word[rows], offsets, self.labels[items], self.cost[rows])

    def renumbered(self, ids: Ints) -> "Spellings":
        return self._replace(word=ids[self.word].astype(np.int32))

    def keeping(self, kept: Flags) -> "Spellings":
        return self if kept.all() else self.take(np.flatnonzero(kept))

    def distinct(self) -> "Spellings":
        """Of a word's equal spellings, the likeliest stays."""
        variants = np.flatnonzero(np.bincount(self.word)[self.word] > 1)
        variants = variants[np.argsort(-self.cost[variants], kind="stable")]
        text, places = self.labels.tobytes(), self.offsets * self.labels.itemsize
        columns = (variants, self.word[variants], places[variants], places[variants + 1])
        rows = zip(*(column.tolist() for column in columns), strict=True)
        likeliest = {(word, text[begin:end]): row for row, word, begin, end in rows}
        kept = np.ones(len(self.word), bool)
        kept[variants] = False
        kept[list(likeliest.values())] = True
        return self.keeping(kept)

    def ends_with(self, label: int) -> Flags:
        return self.labels[self.offsets[1:] - 1] == label

    def trimmed(self, front: Ints, back: Ints) -> "Spellings":
        """Take so many tokens off the two ends of each spelling."""
        spans = np.column_stack([self.offsets[:-1] + front, self.offsets[1:] - back]).ravel()
        offsets, items = gather_rows(spans, 2 * np.arange(len(self.word)))
        return self._replace(offsets=offsets, labels=self.labels[items])

    def with_last(self, label: int, chosen: Flags) -> "Spellings":
        """Add a token to the end of the chosen spellings."""
        labels = np.insert(self.labels, self.offsets[1:][chosen], label)
        return self._replace(offsets=self.offsets + offsets_of(chosen), labels=labels)

    def of_words(self, words: Ints, num_words: int) -> "Spellings":
        """All spellings of each of these words, which are numbered anew by their place in `words`."""
        offsets, rows = gather_rows(offsets_of(np.bincount(self.word, minlength=num_words)), words)
        return self.take(np.argsort(self.word, kind="stable")[rows])._replace(word=row_of_items(offsets))

    def followed_by(self, more: "Spellings") -> "Spellings":
        return Spellings(
            np.concatenate([self.word, more.word]),
            np.concatenate([self.offsets, more.offsets[1:] + self.offsets[-1]]),
            np.concatenate([self.labels, more.labels]),
            np.concatenate([self.cost, more.cost]),
        )

    def covers(self, num_words: int) -> Flags:
        """For each word, whether it has a spelling."""
        return np.bincount(self.word, minlength=num_words) > 0


NO_SPELLINGS = Spellings.of([], [])


@artifact
@dataclass(frozen=True)
class Lexicon:
    """The graph's vocabulary. A word's id is its label in G and in every later graph.

    Word 0 is `<eps>`. `#0`, `<s>` and `</s>` are listed only where the user's word table has them. They have
    no spelling, and nor have tags and output-only words.
    """

    words: Symbols
    spellings: Spellings
    silence: int | None = None  # the id of optional silence, which G reads like a word and never outputs
    of_tokens: Tokens | None = None  # set if each word is one of these tokens, and so only part of a word

    def without_silence(self) -> "Lexicon":
        """The words that decoders know. If a plugin has added words after silence, its id stays taken."""
        if self.silence is None:
            return self
        names = self.words.names[:-1] if self.silence == len(self.words) - 1 else self.words.names
        return Lexicon(Symbols(names), self.spellings.keeping(self.spellings.word != self.silence))

    def extended(self, names: Sequence[str], spellings: Spellings) -> "Lexicon":
        """Add words, whose `spellings` number them by their place in `names`.

        Old words keep their ids, and their spellings if they have any.
        """
        words = self.words.extended(names)
        added = spellings.renumbered(words.lookup(names))
        is_new = ~self.spellings.covers(len(words))[added.word]
        return replace(self, words=words, spellings=self.spellings.followed_by(added.keeping(is_new)))
