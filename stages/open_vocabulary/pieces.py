"""For programs that run a graph with an open vocabulary in another decoder."""

from collections.abc import Iterable

from graphpipe.lang.pieces import whole_words


def join_pieces(labels: Iterable[str]) -> list[str]:
    """A decoder's output as words: `the <w>c <+>a <+>t` gives `the cat`."""
    return [word.text for word in whole_words(labels)]
