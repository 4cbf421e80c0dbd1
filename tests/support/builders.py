"""Small valid input files, written by hand or drawn from a seed."""

import math
import random
from dataclasses import dataclass
from functools import cached_property

BLANK = "<blk>"


def arpa_text(ngrams):
    """`ngrams` maps a tuple of words to its log10 probability and back-off, which may be None."""
    orders = range(1, max(map(len, ngrams)) + 1)
    lines = ["\\data\\", *(f"ngram {n}={sum(len(ngram) == n for ngram in ngrams)}" for n in orders)]
    for order in orders:
        lines += ["", f"\\{order}-grams:"]
        for ngram, (score, backoff) in ngrams.items():
            if len(ngram) == order:
                lines.append(f"{score}\t{' '.join(ngram)}" + ("" if backoff is None else f"\t{backoff}"))
    return "\n".join([*lines, "", "\\end\\", ""])


def random_ngrams(rng, words, order):
    """In any order and not normalised. Some suffixes are missing, as after pruning."""
    ngrams = {}
    level = [(word,) for word in ["<s>", "</s>", *words]]
    for size in range(1, order + 1):
        rng.shuffle(level)
        for ngram in level:
            has_backoff = size < order and ngram[-1] != "</s>" and rng.random() < 0.8
            backoff = round(rng.uniform(-1, 0.2), 4) if has_backoff else None
            ngrams[ngram] = (round(rng.uniform(-2, -0.3), 4), backoff)
        longer = [(*ngram, word) for ngram in level if ngram[-1] != "</s>" for word in [*words, "</s>"]]
        level = rng.sample(longer, min(len(longer), rng.randint(3, 25)))
    return ngrams


@dataclass
class Task:
    """Tokens, a lexicon and an LM, with their meaning worked out by brute force."""

    tokens: list
    lexicon: list  # of (word, tuple of tokens)
    ngrams: dict

    @staticmethod
    def random(seed, order=3, letters="abc", num_words=6):
        """Few letters, so that homophones, prefixes and doubled tokens are common."""
        rng = random.Random(seed)
        tokens = list(letters)
        tokens.insert(rng.randint(0, len(tokens)), BLANK)
        words = [f"w{index}" for index in range(num_words)]
        spelled = words + rng.choices(words, k=2)
        lexicon = [(word, tuple(rng.choices(letters, k=rng.choice([1, 1, 2, 2, 3, 4])))) for word in spelled]
        return Task(tokens, lexicon, random_ngrams(rng, [*words, "unspelled"], order))

    @cached_property
    def order(self):
        return max(map(len, self.ngrams))

    def write(self, folder):
        """Write the three files, and return the settings that name them."""
        folder.mkdir(parents=True, exist_ok=True)
        files = {
            "lang.tokens": ("tokens.txt", "".join(f"{token} {i}\n" for i, token in enumerate(self.tokens))),
            "lang.lexicon": ("lexicon.txt", "".join(f"{w} {' '.join(s)}\n" for w, s in self.lexicon)),
            "lm.arpa": ("lm.arpa", arpa_text(self.ngrams)),
        }
        for name, text in files.values():
            (folder / name).write_text(text, encoding="utf-8")
        return {key: str(folder / name) for key, (name, _) in files.items()}

    def sentence_cost(self, words):
        """The cheapest way through the LM, where backing off is always allowed."""
        best = {self._history(("<s>",)): 0.0}
        for word in (*words, "</s>"):
            reached = {}
            for history, cost in best.items():
                for cut in range(len(history) + 1):
                    ngram = (*history[cut:], word)
                    if ngram in self.ngrams:
                        after = self._history(ngram)
                        reached[after] = min(reached.get(after, math.inf), cost - self.ngrams[ngram][0])
                    cost -= self.ngrams.get(history[cut:], (0, 0))[1] or 0
            best = reached
        return min(best.values(), default=math.inf) * math.log(10)

    def sentences_spelled(self, tokens):
        """Every word sequence whose spelling is `tokens`."""
        if not tokens:
            return {()}
        return {
            (word, *rest)
            for word, spelling in self.lexicon
            if tuple(tokens[: len(spelling)]) == spelling
            for rest in self.sentences_spelled(tokens[len(spelling) :])
        }

    def _history(self, words):
        return words[max(0, len(words) - self.order + 1) :]
