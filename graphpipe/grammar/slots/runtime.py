"""Slots that are filled for each request. In G such a slot is one word, which calls the request's graph."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphpipe.errors import ConfigError
from graphpipe.formats.entries import Entries
from graphpipe.fst.connect import connect
from graphpipe.fst.determinize import determinized
from graphpipe.fst.push import pushed
from graphpipe.lang.speller import Speller
from graphpipe.types.fst import Fst
from graphpipe.types.lexicon import Lexicon

from .lists import phrase_chains, unspelled_entries


def call_word(name: str) -> str:
    return f"<{name}:runtime>"


class Filled(NamedTuple):
    fst: Fst  # without states if no phrase is left
    lexicon: Lexicon
    dropped: list[tuple[str, str]]  # each entry, and those of its words that have no spelling


@dataclass(frozen=True)
class RuntimeSlot:
    name: str
    fixed: Entries  # the phrases that are always there
    normalize: bool
    match_case: bool

    def filled(self, entries: Entries | None, speller: Speller, lm_case: Callable[[str], str]) -> Filled:
        """With the costs of the same list built in, but for the slot's boost, which G has."""
        entries = self.fixed.followed_by(entries) if entries else self.fixed
        if any(weight is not None and weight < 0 for weight in entries.weights):
            raise ConfigError(
                f"A count in the slot {self.name} is negative.", "Give counts or probabilities."
            )
        phrases = (entries.recased(lm_case) if self.match_case else entries).phrases()
        graph = phrase_chains(phrases, written=True)
        chains, words, spoken = graph.fst, graph.words, graph.words.names[: 1 + len(phrases.words)]
        # A phrase may hold the very name of epsilon. It has no spelling, and so is dropped.
        spellings = speller.spell(spoken)
        is_spelled = spellings.covers(len(spoken))
        fst = connect(chains.keeping_arcs(is_spelled[chains.arcs["ilabel"]]))
        if fst.num_states:
            fst = determinized(fst)
            fst = stochastic[0] if self.normalize and (stochastic := pushed(fst)) else fst
        return Filled(
            fst, Lexicon(words, spellings), unspelled_entries(phrases, np.flatnonzero(~is_spelled[1:]))
        )
