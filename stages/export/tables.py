"""The symbol tables that go with a graph."""

from graphpipe.types.lexicon import Lexicon
from graphpipe.types.symbols import BACKOFF_NAME, SENTENCE_END, SENTENCE_START


def word_names(lexicon: Lexicon) -> tuple[str, ...]:
    """Recipes take every id from that of #0 on for a disambiguation symbol, so all words come before it."""
    return (*lexicon.words.names, BACKOFF_NAME, SENTENCE_START, SENTENCE_END)
