"""G as it was built, and where each of its states came from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from graphpipe.grammar.slots.layout import OUTSIDE, SlotLayout
from graphpipe.grammar.slots.tags import tags_of
from graphpipe.lang.speller import Speller
from graphpipe.types.arrays import Floats, Ints
from graphpipe.types.fst import EPSILON, Fst, WordGraph
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.ngrams import NgramModel
from graphpipe.types.tokens import Tokens

from .histories import Ngrams
from .lattice import Arc, Walker
from .sentence import Matcher

Region = Literal["lm", "slot", "spelling", "pause"]


@dataclass(frozen=True)
class BuiltGrammar:
    G: Fst
    lexicon: Lexicon
    speller: Speller
    lm: NgramModel | WordGraph
    ngrams: Ngrams | None  # None for an LM that was given as an FST
    scale: float
    word_bonus: float
    slots: SlotLayout | None
    hotword_origins: Ints | None
    unboosted: Fst | None
    spelling_states: range
    # Optional silence puts a pause first, and gives the LM's start the number that the pause had.
    lm_start: int

    @property
    def names(self) -> tuple[str, ...]:
        return self.lexicon.words.names

    @property
    def tokens(self) -> Tokens:
        return self.speller.tokens

    @cached_property
    def token_names(self) -> list[str]:
        return [name.replace(" ", "␣") for name in self.tokens.names]

    @property
    def marks(self) -> tuple[str, ...]:
        return self.slots.marks if self.slots else ()

    @property
    def tags(self) -> list[str]:
        return [tag for name in self.slots.names for tag in tags_of(name)] if self.slots else []

    @cached_property
    def spelling_costs(self) -> Floats:
        """Of each word's cheapest spelling: infinite without one, because LG then leaves its arcs out."""
        costs = np.full(len(self.names), np.inf, np.float32)
        np.minimum.at(costs, self.lexicon.spellings.word, self.lexicon.spellings.cost)
        costs[EPSILON] = 0
        return costs

    def tokens_of(self, word: int) -> list[str]:
        """The word's cheapest spelling."""
        spellings = self.lexicon.spellings
        own = np.flatnonzero(spellings.word == word)
        return [
            self.token_names[label - 1] for label in spellings.labels_of(own[spellings.cost[own].argmin()])
        ]

    def walker(self, any_case: bool = False) -> Walker:
        marks = tuple(self.lexicon.words.ids[mark] for mark in self.marks)
        return Walker(self.G, Matcher(self.lexicon.words, any_case), self.spelling_costs, marks)

    def origin(self, state: int) -> int:
        """The state itself, or the one that it is a copy of, partway through a hotword."""
        state = {0: self.lm_start, self.lm_start: 0}.get(state, state)
        origins = self.hotword_origins
        return state if origins is None or state >= len(origins) else int(origins[state])

    def is_hotword_copy(self, state: int) -> bool:
        return state != self.lm_start and self.origin(state) < state

    def region(self, state: int) -> Region:
        if state in self.spelling_states:
            return "spelling"
        if self.slots_at(state):
            return "slot"
        return "lm" if self.origin(state) < self._first_pause else "pause"

    def after_pause(self, state: int) -> int:
        """Where a word leads, once any optional silence is past."""
        return int(self.G.arcs_of(state)["target"][0]) if self.region(state) == "pause" else state

    def slots_at(self, state: int) -> list[int]:
        """The slot whose tag is in the LM, and then any other that the state is nested in."""
        state = self.origin(state)
        if not self.slots or state >= len(self.slots.outermost) or self.slots.outermost[state] == OUTSIDE:
            return []
        return list(dict.fromkeys([int(self.slots.outermost[state]), int(self.slots.innermost[state])]))

    def region_name(self, state: int) -> str:
        if self.slots and (slots := self.slots_at(state)):
            return "slot " + " > ".join(self.slots.names[slot] for slot in slots)
        return {"lm": "LM", "spelling": "spelling model", "pause": "pause"}[self.region(state)]

    def history(self, state: int) -> int | None:
        """The node of the n-gram history that a state stands for, if it stands for one."""
        nodes, state = self.ngrams.nodes if self.ngrams else (), self.origin(state)
        return int(nodes[state]) if state < len(nodes) else None

    def from_last_tag(self, words: list[str]) -> list[str]:
        """What is certain of a state's history: those that differ only before a tag may share a state."""
        return words[max((place for place, word in enumerate(words) if word in self.tags), default=0) :]

    def unboosted_cost(self, source: int, arc: Arc) -> float | None:
        """What an arc cost before hotwords were added. None if only a hotword has the word here."""
        target = self.after_pause(arc.target)
        if self.unboosted is None or "spelling" in (self.region(source), self.region(target)):
            return arc.cost
        old = self.unboosted.arcs_of(self.origin(source))
        old = old[(old["ilabel"] == arc.ilabel) & (old["olabel"] == arc.olabel)]
        old = old[old["target"] == self.origin(target)]
        return float(old["cost"].min()) if len(old) else None

    @cached_property
    def _first_pause(self) -> int:
        """Pauses are the last states to be added."""
        return max(
            self.lm.fst.num_states if isinstance(self.lm, WordGraph) else 0,
            len(self.ngrams.nodes) if self.ngrams else 0,
            len(self.slots.outermost) if self.slots else 0,
            0 if self.hotword_origins is None else len(self.hotword_origins),
            self.spelling_states.stop,
        )
