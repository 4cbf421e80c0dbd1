"""Writes emissions and transcripts for a text, as peaky as a CTC model's, and now and then wrong."""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .recipe import read_fields

BLANK = 0
FRAMES_PER_TOKEN = 4
# In logits: how far the spoken token stands out, and how much that and the others vary.
PEAK, PEAK_SPREAD, NOISE = 16, 4, 1.5


def draw_logits(rng: np.random.Generator, columns: list[int], width: int) -> NDArray[np.float16]:
    logits = rng.normal(0, NOISE, (FRAMES_PER_TOKEN * len(columns), width))
    frames = np.arange(0, len(logits), FRAMES_PER_TOKEN)
    logits[:, BLANK] += PEAK
    logits[frames, BLANK] -= PEAK / 2
    logits[frames, columns] += rng.normal(PEAK, PEAK_SPREAD, len(columns))
    return logits.astype(np.float16)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("tokens", "lexicon", "text", "folder"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--utterances", type=int, default=100)
    args = parser.parse_args()
    rng = np.random.default_rng(0)
    columns = {token: int(column) for token, column in read_fields(args.tokens)}
    spellings = {word: [columns[token] for token in tokens] for word, *tokens in read_fields(args.lexicon)}
    sentences = {f"u{n}": words for n, words in enumerate(read_fields(args.text)[: args.utterances])}

    (args.folder / "emissions").mkdir(exist_ok=True)
    for name, words in sentences.items():
        spoken = [column for word in words for column in spellings[word]]
        np.save(args.folder / "emissions" / name, draw_logits(rng, spoken, len(columns)))
    lines = (f"{name} {' '.join(words)}\n" for name, words in sentences.items())
    (args.folder / "transcripts.txt").write_text("".join(lines))


if __name__ == "__main__":
    main()
