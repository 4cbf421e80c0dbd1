"""From a decoder's labels to the words that are compared with a transcript."""

from collections.abc import Collection, Iterable

from graphpipe.lang.pieces import whole_words
from graphpipe.types.lexicon import Lexicon


def spoken_words(labels: Iterable[int], lexicon: Lexicon, marks: Collection[str] = ()) -> list[str]:
    """The words of a path, with the pieces of unknown words joined and without the slots' `marks`."""
    names = (lexicon.words.names[label] for label in labels)
    return [word.text for word in whole_words(name for name in names if name not in marks)]
