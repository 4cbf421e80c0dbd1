"""Back-off LMs as dictionaries, for working out by brute force what the LM stages should give."""

import math
import random
from dataclasses import dataclass
from functools import cached_property

import pytest

from .builders import arpa_text


@dataclass
class PlainLm:
    ngrams: dict  # a tuple of words -> its log10 probability and back-off

    @staticmethod
    def read(path):
        rows = [line.split("\t") for line in path.read_text(encoding="utf-8").split("\n") if "\t" in line]
        return PlainLm({tuple(row[1].split(" ")): (float(row[0]), float([*row, 0][2])) for row in rows})

    @staticmethod
    def random(seed, words, order):
        """Normalised, with some suffixes missing as after pruning."""
        rng = random.Random(seed)
        predicted = [*words, "</s>"]
        probabilities = {("<s>",): 1e-99}
        histories = [()]
        for _ in range(order):
            for history in histories:
                listed = rng.sample(predicted, rng.randint(1, len(words))) if history else predicted
                shares = [rng.random() ** 2 + 0.01 for _ in listed]
                scale = (rng.uniform(0.3, 0.9) if history else 1) / sum(shares)
                probabilities |= {(*history, w): s * scale for w, s in zip(listed, shares, strict=True)}
            longer = [n for n in probabilities if len(n) == len(histories[0]) + 1 and n[-1] != "</s>"]
            histories = rng.sample(longer, min(len(longer), 6))
            if not histories:
                break
        return PlainLm.with_backoffs(probabilities)

    @staticmethod
    def with_backoffs(probabilities):
        lm = PlainLm({ngram: (math.log10(p), 0.0) for ngram, p in probabilities.items()})
        for history in sorted({ngram[:-1] for ngram in probabilities} - {()}, key=len):
            lm.set_backoff(history)
        return lm

    def set_backoff(self, history):
        unlisted = [word for word in self.words if (*history, word) not in self.ngrams]
        left = 1 - sum(self.p(history, word) for word in self.words if word not in unlisted)
        below = sum(self.p(history[1:], word) for word in unlisted)
        self.ngrams[history] = (self.ngrams[history][0], math.log10(left / below) if unlisted else 0.0)

    def write(self, path):
        path.write_text(arpa_text(self.ngrams), encoding="utf-8")
        return str(path)

    @cached_property
    def words(self):
        """Those that can be predicted."""
        return [ngram[0] for ngram in self.ngrams if len(ngram) == 1 and ngram != ("<s>",)]

    @cached_property
    def order(self):
        return max(map(len, self.ngrams))

    def p(self, history, word):
        history = tuple(history)[max(0, len(history) - self.order + 1) :]
        if (*history, word) in self.ngrams:
            return 10 ** self.ngrams[(*history, word)][0]
        return 10 ** self.ngrams.get(history, (0, 0))[1] * self.p(history[1:], word) if history else 0.0

    def assert_normalised(self):
        for history in [(), *(n for n in self.ngrams if len(n) < self.order and n[-1] != "</s>")]:
            assert sum(self.p(history, word) for word in self.words) == pytest.approx(1, abs=1e-4), history

    def assert_same(self, other, tolerance=1e-4):
        assert self.ngrams.keys() == other.ngrams.keys()
        for ngram, (score, backoff) in self.ngrams.items():
            assert ngram == ("<s>",) or abs(score - other.ngrams[ngram][0]) < tolerance, ngram
            assert abs(backoff - other.ngrams[ngram][1]) < tolerance, ngram


def random_text(seed, sentences, num_words):
    """Words by Zipf's law, often the favourite successor of the one before, so that long n-grams repeat."""
    rng = random.Random(seed)
    lines = []
    for _ in range(sentences):
        line = []
        for _ in range(rng.randint(1, 9)):
            follows = line and rng.random() < 0.4
            line.append(line[-1] * 7 % num_words if follows else int(num_words ** rng.random()))
        lines.append(" ".join(f"w{word}" for word in line) + "\n")
    return "".join(lines)


def figures(record, topic):
    notes = [note for stage in record.stages for note in stage.notes if note.topic == topic]
    return {name: value for note in notes for name, value in note.figures.items()}
