"""How the pieces of an unknown word are named in `words.txt`, and how they are joined again."""

from collections.abc import Iterable

OPENS = "<w>"
CONTINUES = "<+>"


def join_pieces(labels: Iterable[str]) -> list[str]:
    """A decoder's output as words: `the <w>c <+>a <+>t` gives `the cat`."""
    words: list[str] = []
    for label in labels:
        if label.startswith(CONTINUES) and words:
            words[-1] += label.removeprefix(CONTINUES)
        else:
            words.append(label.removeprefix(OPENS))
    return [word for word in words if word]
