"""How a written form becomes output labels. `words.txt` cannot hold a space, and an arc has one label."""

import re

from .symbols import EPSILON_NAME

OPENS = "<w>"
CONTINUES = "<+>"
SPACE = "<_>"
# As a label of its own, such a word could be taken for a slot's tag, a mark or a reserved symbol.
_LIKE_A_SYMBOL = re.compile(r"<|#|\$\D")


def written_labels(text: str, count: int) -> list[str]:
    """One output for each of `count` spoken words, so that no decoder loses any.

    They come as late as they can, where phrases that begin alike have parted.
    """
    words = text.split()
    if len(words) > count:
        words[count - 1 :] = [SPACE.join(words[count - 1 :])]
    return [EPSILON_NAME] * (count - len(words)) + [_label(word) for word in words]


def _label(word: str) -> str:
    return OPENS + word if _LIKE_A_SYMBOL.match(word) and not word.startswith(CONTINUES) else word
