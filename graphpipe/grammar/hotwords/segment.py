"""Cuts text that is written without spaces into the words of the LM."""

from collections.abc import Iterable

from graphpipe.lang.alphabet import UNSPACED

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
