"""Cuts text that is written without spaces into the words of the LM."""

import re
from collections.abc import Iterable

# Thai, Lao, Myanmar, Khmer, kana and Han.
UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff]"
)
MAX_CHARACTERS = 100


def segmentations(texts: Iterable[str], vocabulary: dict[str, int]) -> dict[str, list[int]]:
    """For each text in such a script, the fewest words that make it up, if any do."""
    unspaced = [text for text in filter(UNSPACED.search, texts) if len(text) <= MAX_CHARACTERS]
    return {text: words for text in unspaced if (words := _fewest_words(text, vocabulary))}


def _fewest_words(text: str, vocabulary: dict[str, int]) -> list[int] | None:
    best: dict[int, list[int]] = {0: []}  # by the length of the text that they cover
    for end in range(1, len(text) + 1):
        ways = [
            [*words, vocabulary[text[cut:end]]] for cut, words in best.items() if text[cut:end] in vocabulary
        ]
        if ways:
            best[end] = min(ways, key=len)
    return best.get(len(text))
