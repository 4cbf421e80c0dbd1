"""Writes tokens, a lexicon and an ARPA LM with a real LM's skew, for sizes of which no real file is at hand.

Words and tokens follow Zipf's law, and likely words are short. As in a pruned LM, the n-grams are the likely
ones: a history drawn by its probability, then a word drawn from those that follow the history's suffix.
The scores are plausible but not normalised.
"""

import argparse
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
START, END = 0, 1
# The shares of the n-grams above the unigrams, by the LM's order.
SHARES = {2: [1.0], 3: [0.55, 0.45], 4: [0.3, 0.42, 0.28]}
LINES_AT_ONCE = 1 << 18


class Level(NamedTuple):
    """The n-grams of one order, sorted by history. `history` and `suffix` index the order below."""

    history: Array
    suffix: Array
    word: Array
    probability: Array  # given the history
    mass: Array  # of the whole n-gram


def zipf(size: int, shift: float) -> Array:
    weights = 1 / (np.arange(size) + shift)
    return weights / weights.sum()


def draw_spellings(rng: np.random.Generator, words: int, tokens: int, opening_share: float) -> list[Array]:
    """Likelier words first. With `opening_share` below 1, as for BPE, only some tokens can begin a word."""
    openers = round(tokens * opening_share)
    inner = np.arange(openers, tokens) if openers < tokens else np.arange(tokens)
    lengths = 1 + rng.poisson(np.log(1 + np.arange(words) / openers) * 3.6 / np.log(tokens))
    lengths[openers:] = np.maximum(lengths[openers:], 2)
    labels = rng.choice(inner, lengths.sum(), p=zipf(len(inner), 10))
    starts = np.cumsum(lengths) - lengths
    labels[starts] = rng.choice(openers, words, p=zipf(openers, 30))
    labels[starts[:openers]] = np.arange(openers)[:words]
    return np.split(labels, starts[1:])


def draw_unigrams(likelihood_rank: Array) -> Level:
    probability = np.concatenate([[0.04, 0.04], zipf(len(likelihood_rank), 2.7)[likelihood_rank] * 0.96])
    root = np.zeros(len(probability), np.int64)
    return Level(root, root, np.arange(len(probability)), probability, probability)


def draw_level(rng: np.random.Generator, below: Level, count: int) -> Level:
    first = np.searchsorted(below.history, np.arange(below.suffix.max() + 2))
    cumulative = np.concatenate([[0], np.cumsum(below.probability * (below.word != START))])
    low, high = cumulative[first[below.suffix]], cumulative[first[below.suffix + 1]]
    weights = below.mass * (high > low) * (below.word != END)
    keys = np.empty(0, np.int64)
    for _ in range(100):
        histories = np.repeat(np.arange(len(weights)), rng.multinomial(count // 2, weights / weights.sum()))
        points = rng.uniform(low[histories], high[histories])
        suffixes = np.searchsorted(cumulative, points, "right") - 1
        keys = np.sort(np.concatenate([keys, (histories << 32 | suffixes)[points < high[histories]]]))
        keys = keys[np.diff(keys, prepend=-1) > 0]
        if len(keys) >= count:
            break
    keys = keys[np.sort(rng.permutation(len(keys))[:count])]
    history, suffix = keys >> 32, keys & 0xFFFFFFFF
    probability = np.minimum(below.probability[suffix] * rng.lognormal(0.7, 0.7, len(keys)), 0.9)
    return Level(history, suffix, below.word[suffix], probability, below.mass[history] * probability)


def write_arpa(file: TextIO, rng: np.random.Generator, names: Array, levels: list[Level]) -> None:
    file.write("\\data\\\n")
    file.writelines(f"ngram {order}={len(level.word)}\n" for order, level in enumerate(levels, 1))
    scores = np.array([f"{-step / 1e4:.4f}" for step in range(100_000)], object)
    for order, level in enumerate(levels, 1):
        file.write(f"\n\\{order}-grams:\n")
        for begin in range(0, len(level.word), LINES_AT_ONCE):
            rows = nodes = np.arange(begin, min(begin + LINES_AT_ONCE, len(level.word)))
            columns = [scores[rng.integers(0, 9000, len(rows))]] if order < len(levels) else []
            for lower in reversed(levels[:order]):
                columns.insert(0, names[lower.word[nodes]])
                nodes = lower.history[nodes]
            steps = (-1e4 * np.log10(level.probability[rows])).astype(int)
            file.write(
                "\n".join(map(" ".join, zip(scores.take(steps, mode="clip"), *columns, strict=True))) + "\n"
            )
    file.write("\n\\end\\\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--ngrams", type=float, default=1e6)
    parser.add_argument("--order", type=int, choices=SHARES, default=4)
    parser.add_argument("--words", type=int, default=50_000)
    parser.add_argument("--tokens", type=int, default=500)
    parser.add_argument("--opening-share", type=float, default=0.5, help="1 for Chinese characters")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rng = np.random.default_rng(args.seed)
    args.folder.mkdir(parents=True, exist_ok=True)

    spellings = draw_spellings(rng, args.words, args.tokens - 1, args.opening_share)
    likelihood_rank = rng.permutation(args.words)
    words = [f"w{np.base_repr(rank, 12).lower()}" for rank in likelihood_rank]
    tokens = ["<blk>", *(f"t{index}" for index in range(args.tokens - 1))]
    (args.folder / "tokens.txt").write_text("".join(f"{name} {n}\n" for n, name in enumerate(tokens)))
    with (args.folder / "lexicon.txt").open("w") as file:
        for word, rank in zip(words, likelihood_rank, strict=True):
            print(word, *(tokens[token + 1] for token in spellings[rank]), file=file)

    levels = [draw_unigrams(likelihood_rank)]
    for share in SHARES[args.order]:
        levels.append(draw_level(rng, levels[-1], int(share * args.ngrams)))
    with (args.folder / "lm.arpa").open("w") as file:
        write_arpa(file, rng, np.array(["<s>", "</s>", *words], object), levels)


if __name__ == "__main__":
    main()
