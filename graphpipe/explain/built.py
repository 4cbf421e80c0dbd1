"""The finished G, with all that it was made from."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from graphpipe.grammar.hotwords.edges import word_texts
from graphpipe.grammar.provenance import Provenance
from graphpipe.grammar.silence import SILENCE_WORD
from graphpipe.grammar.slots.tags import tags_of
from graphpipe.grammar.spoken import spoken_forms
from graphpipe.lang.pieces import CONTINUES
from graphpipe.lang.speller import Speller
from graphpipe.types.arrays import Flags, Floats
from graphpipe.types.fst import EPSILON, Fst, WordGraph
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.ngrams import NgramModel
from graphpipe.types.symbols import Symbols

from .ngrams import Ngrams
from .sentence import Matcher
from .walk import Walker


@dataclass(frozen=True)
class BuiltGrammar:
    provenance: Provenance
    lexicon: Lexicon
    speller: Speller
    lm: NgramModel | WordGraph
    lm_words: Symbols  # with which the lexicon's words begin
    ngrams: Ngrams | None  # None for an LM that was given as an FST
    scale: float
    word_bonus: float

    @property
    def G(self) -> Fst:
        return self.provenance.fst

    @property
    def names(self) -> tuple[str, ...]:
        return self.lexicon.words.names

    @cached_property
    def token_names(self) -> list[str]:
        return [name.replace(" ", "␣") for name in self.speller.tokens.names]

    @property
    def marks(self) -> tuple[str, ...]:
        return self.provenance.slots.marks if self.provenance.slots else ()

    @property
    def tags(self) -> list[str]:
        slots = self.provenance.slots
        return [tag for name in slots.names for tag in tags_of(name)] if slots else []

    @cached_property
    def in_spelling_model(self) -> Flags:
        return self.provenance.added_by("open_vocabulary")

    @property
    def has_open_vocabulary(self) -> bool:
        return self.provenance.is_revised_by("open_vocabulary")

    @cached_property
    def spelling_costs(self) -> Floats:
        """Of each word's cheapest spelling: infinite without one, because LG then leaves its arcs out."""
        costs = np.full(len(self.names), np.inf, np.float32)
        np.minimum.at(costs, self.lexicon.spellings.word, self.lexicon.spellings.cost)
        costs[EPSILON] = 0
        return costs

    def tokens_of(self, word: int) -> list[str]:
        """The word's cheapest spelling. Epsilon has no tokens."""
        spellings = self.lexicon.spellings
        own = np.flatnonzero(spellings.word == word)
        if not len(own):
            return []
        cheapest = own[spellings.cost[own].argmin()]
        return [self.token_names[label - 1] for label in spellings.labels_of(cheapest)]

    def walker(self, any_case: bool = False) -> Walker:
        marks = tuple(self.lexicon.words.ids[mark] for mark in self.marks)
        texts = word_texts(self.lexicon) if self.lexicon.of_tokens else ()
        return Walker(self.G, Matcher(self.lexicon.words, any_case, texts), self.spelling_costs, marks)

    def spoken_walker(self, any_case: bool = False) -> Walker:
        """A grammar may write `7` for `seven`. Silence and an unknown word's end are not text."""
        walker = self.walker(any_case)
        silent = (*walker.matcher.labels(SILENCE_WORD), *walker.matcher.labels(CONTINUES))
        matcher = replace(
            walker.matcher, spoken=spoken_forms(self.lexicon.words, self.lm_words, self.speller)
        )
        return replace(walker, matcher=matcher, side="ilabel", silent=silent)

    def slots_at(self, state: int) -> list[str]:
        """The slots that a state is in, the outermost first."""
        slots = self.provenance.slots
        return slots.names_in(self.provenance.slot_nestings[state]) if slots else []

    def history(self, state: int) -> int | None:
        """The node of the n-gram history that a state stands for, if it stands for one."""
        return self.ngrams.history_of(self.provenance.lm_states[state]) if self.ngrams else None
