"""One request's lists, ready for the search."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphpipe.grammar.hotwords.gains import HotwordList
from graphpipe.grammar.hotwords.trie import Hotwords
from graphpipe.types.arrays import Floats, Ints, offsets_of
from graphpipe.types.fst import EPSILON
from graphpipe.types.lexicon import Spellings

from .graph import SearchGraph
from .search.bias import Bias, build_bias
from .search.state import Graph


class Dropped(NamedTuple):
    """An entry that the model's tokens cannot spell."""

    slot: str | None  # None for a hotword
    phrase: str
    word: str  # the first at fault


class PackedTexts:
    """Many short strings in a fraction of a list's memory."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._text = "".join(texts)
        self._offsets = offsets_of(np.fromiter(map(len, texts), np.int64)).astype(np.int32)

    def __getitem__(self, index: int) -> str:
        return self._text[self._offsets[index] : self._offsets[index + 1]]


class SpelledHotwords(NamedTuple):
    """A request's hotwords. Their words are numbered from 0, in the order of their `ids` in the search."""

    phrases: HotwordList
    ids: Ints
    spellings: Spellings
    costs: Floats  # in the LM

    def bias(self, boosts: Floats) -> Bias:
        hotwords = Hotwords(self.phrases.offsets, self.phrases.words, boosts, len(self.ids))
        return build_bias(hotwords, self.spellings, self.ids)


@dataclass(frozen=True, eq=False, repr=False)
class Context:
    """It never changes, so any number of calls and threads may use it. Make one with `Recognizer.context`."""

    graph: SearchGraph
    search_graph: Graph
    names: PackedTexts  # of the labels in the request's network
    dropped: tuple[Dropped, ...]
    hotwords: SpelledHotwords | None = None  # kept only where their gains are to be tuned

    def outputs_of(self, symbols: Ints) -> list[str]:
        """The output word of each symbol of a path, or an empty string."""
        main, request = self.search_graph.main.symbols["output"], self.search_graph.request.symbols["output"]
        labelled = (
            (self.graph.words.names, main[symbol])
            if symbol < len(main)
            else (self.names, request[symbol - len(main)])
            for symbol in symbols.tolist()
        )
        return [names[label] if label != EPSILON else "" for names, label in labelled]

    def inputs_of(self, symbols: Ints) -> list[str]:
        """The word that each symbol of a path reads, as it was typed, or an empty string."""
        main, request = self.search_graph.main.symbols["word"], self.search_graph.request.symbols["word"]
        words = (main[each] if each < len(main) else request[each - len(main)] for each in symbols.tolist())
        known = self.graph.words.names
        return [self.names[w - len(known)] if w >= len(known) else known[w] if w else "" for w in words]

    def __repr__(self) -> str:
        return f"Context(dropped={len(self.dropped)})"
