"""All that a search needs and that every request shares."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from graphpipe.grammar.hotwords.gains import DefaultGain, WordCosts, word_costs
from graphpipe.grammar.hotwords.in_tokens import TokenWords
from graphpipe.grammar.hotwords.vocabulary import KnownWords
from graphpipe.grammar.slots.runtime import RuntimeSlot
from graphpipe.grammar.slots.tags import marks_of
from graphpipe.lang.punctuation import writes_capitals, writes_marks
from graphpipe.lang.speller import Speller
from graphpipe.types.fst import EPSILON
from graphpipe.types.symbols import Symbols

from .g2p.speller import GuessingSpeller
from .greedy import TokenText
from .pruning import Pruning
from .search.network import NO_STATE, Network
from .search.state import Topology


class Mark(NamedTuple):
    slot: str
    opens: bool


class Weights(NamedTuple):
    """Those that G was built with."""

    scale: float
    word_bonus: float
    unknown_cost: float


@dataclass(frozen=True)
class SearchGraph:
    """Its fields, and those of the classes in them, are the format of a Recognizer's folder."""

    network: Network
    topology: Topology
    words: Symbols
    speller: Speller | GuessingSpeller
    weights: Weights
    slots: Sequence[str]
    runtime_slots: Sequence[RuntimeSlot]  # in the order of the network's calls
    shows_marks: bool  # a static graph would write the slots' marks
    default_gain: DefaultGain
    pruning: Pruning
    frame_ms: float
    model: str | None = None  # the speech model that it was built for
    shown_as_spoken: Sequence[str] = ()  # the slots whose written forms a static graph would leave out

    @cached_property
    def num_columns(self) -> int:
        return len(self.speller.tokens.names)

    @cached_property
    def marks(self) -> dict[str, Mark]:
        return {
            mark: Mark(name, opens)
            for name in self.slots
            for mark, opens in zip(marks_of(name), (True, False), strict=True)
        }

    @cached_property
    def letter_case(self) -> Callable[[str], str]:
        return self.speller.case_of(self.words)

    @cached_property
    def token_text(self) -> TokenText:
        return TokenText(self.speller.tokens)

    @cached_property
    def writes_more_than_words(self) -> bool:
        """Whether the spelling of a word can tell how the model wrote it."""
        tokens = self.speller.tokens
        return writes_capitals(tokens) or writes_marks(tokens)

    @cached_property
    def token_words(self) -> TokenWords | None:
        if not self.network.is_over_tokens:
            return None
        symbols = self.network.symbols[self.network.num_silent : -1]
        symbols = symbols[symbols["word"] != EPSILON]
        labels = self.network.labels[symbols["first_label"]]
        return TokenWords(self.speller.tokens, symbols["word"], labels, len(self.words))

    @cached_property
    def known_words(self) -> KnownWords:
        symbols = self.network.symbols[self.network.num_silent : -1]
        is_known = np.zeros(len(self.words), bool)
        is_known[symbols["word"][symbols["is_piece"] == 0]] = True
        is_known[EPSILON] = False
        return KnownWords(self.words, is_known, self.speller.fold)

    @cached_property
    def word_costs(self) -> WordCosts:
        network, state = self.network, self.network.backoff_state
        symbols, costs = network.arcs_between(
            *network.offsets[[0, -1] if state == NO_STATE else [state, state + 1]]
        )
        words = network.symbols["word"][symbols]
        is_word = self.known_words.is_known[words]
        return word_costs(words[is_word], costs[is_word], len(self.words), state != NO_STATE)
