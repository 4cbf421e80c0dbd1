"""One small task with homophones, doubled tokens, a slot and a hotword, for every decoder."""

import numpy as np

from .builders import BLANK, Task

LETTERS = list("adehinost")
_WORDS = ["i", "the", "in", "add", "dad", "see"]
_BIGRAMS = {("i", "see"): (-0.1, None), ("the", "sea"): (-0.1, None), ("in", "<CITY_SLOT>"): (-0.2, None)}

# Frames, with _ for the blank, and the words that they say.
SPOKEN = {
    "_ii_se_ee__": "i see",
    "thhe_se_e": "the sea",
    "ise_ethese_eiin": "i see the sea in",
    "ad_d_dadd_": "add dad",
    "iinnoost_": "in ost",
    "i_insanndo_se_e": "i in san do see",
    "_tteed_i": "ted i",
}


def write_scenario(folder, blank="first"):
    """Write the files, and return the settings and the tokens."""
    tokens = list(LETTERS)
    tokens.insert({"first": 0, "middle": 3, "last": len(LETTERS)}[blank], BLANK)
    lexicon = [(word, tuple(word)) for word in [*_WORDS, "ost", "san", "do", "ted"]] + [("sea", tuple("see"))]
    unigrams = {(word,): (-1, -0.3) for word in ["<s>", *_WORDS, "<CITY_SLOT>"]}
    ngrams = unigrams | {("sea",): (-1.2, -0.3), ("</s>",): (-1, None)} | _BIGRAMS
    settings = Task(tokens, lexicon, ngrams).write(folder)
    (folder / "cities.txt").write_text("ost\nsan do\n")
    (folder / "hotwords.txt").write_text("ted\n")
    extras = {"slots": {"CITY": str(folder / "cities.txt")}, "hotwords.file": str(folder / "hotwords.txt")}
    return settings | extras | {"lm.scale": 0.8, "lm.word_bonus": 0.25}, tokens


def columns_of(tokens, frames):
    return [tokens.index(BLANK if frame == "_" else frame) for frame in frames]


def scores_of(tokens, frames):
    """Log probabilities that leave no doubt."""
    scores = np.full((len(frames), len(tokens)), -100, np.float32)
    scores[np.arange(len(frames)), columns_of(tokens, frames)] = 0
    return scores
