"""Where the states and arcs of G came from. It travels with G, and each shipped refiner adds to it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from graphpipe.types.arrays import Flags, Ints
from graphpipe.types.artifact import artifact
from graphpipe.types.fst import EPSILON, Fst

from .backoff import find_backoff_state, is_backoff_state
from .matching import NO_STATE, has_same_arcs, match_states
from .slots.layout import OUTSIDE, SlotLayout

Refiner = Literal["slots", "weights", "hotwords", "open_vocabulary", "silence", "reject", "lists", "plugin"]


@artifact
@dataclass(frozen=True)
class Revision:
    """What one refiner did. The arrays are by state of the graph that it gave."""

    refiner: Refiner
    before: Fst | None  # None where no earlier revision needs it
    origins: Ints  # the state of `before` that it is, copies or returns to; or NO_STATE
    is_added: Flags


@artifact
@dataclass(frozen=True)
class Provenance:
    """The record of one graph, `fst`. A plugin does not keep it up, so a stage begins with `of(G)`."""

    fst: Fst
    unigram_state: int | None = None  # known for an LM of n-grams
    slots: SlotLayout | None = None
    revisions: tuple[Revision, ...] = ()

    def of(self, G: Fst) -> "Provenance":
        """The record of G, with any change since `fst` put down to a plugin."""
        if not has_same_arcs(G, self.fst):
            origins = match_states(G, self.fst)
            matches = np.flatnonzero(origins == self.unigram_state).tolist()
            still_backs_off = len(matches) == 1 and is_backoff_state(G, matches[0])
            revised = self.revised("plugin", G, origins, origins == NO_STATE)
            return replace(revised, unigram_state=matches[0] if still_backs_off else None)
        costs = [(G.arcs["cost"], self.fst.arcs["cost"]), (G.finals, self.fst.finals)]
        if G is self.fst or all(np.array_equal(*pair) for pair in costs):
            return self
        return self.revised("plugin", G)

    def revised(
        self, refiner: Refiner, G: Fst, origins: Ints | None = None, is_added: Flags | None = None
    ) -> "Provenance":
        """By default states keep their numbers, and those that `fst` lacks are the added ones."""
        numbers = np.arange(G.num_states, dtype=np.int32)
        is_added = numbers >= self.fst.num_states if is_added is None else is_added
        origins = np.where(is_added, NO_STATE, numbers) if origins is None else origins
        # Slots change no cost, and their result is stored: it should not hold the LM's graph again.
        before = None if refiner == "slots" and not self.revisions else self.fst
        kept = np.flatnonzero((origins == self.unigram_state) & ~is_added).tolist()
        revisions = (*self.revisions, Revision(refiner, before, origins, is_added))
        return Provenance(G, kept[0] if kept else None, self.slots, revisions)

    def without_rejection(self) -> "Provenance":
        """The record of the grammar alone, if the paths that reject were the last to be added."""
        last = self.revisions[-1] if self.revisions else None
        if last and last.before and last.refiner == "reject":
            return replace(self, fst=last.before, revisions=self.revisions[:-1])
        return self

    @cached_property
    def backoff_state(self) -> int | None:
        """The state that G backs off to, before a word and after it. A grammar may have none."""
        if self.unigram_state is None:
            return find_backoff_state(self.fst, (self.slot_nestings != OUTSIDE) | self.added_by("reject"))
        has_words = np.any(self.fst.arcs_of(self.unigram_state)["ilabel"] != EPSILON)
        return self.unigram_state if has_words else None

    @cached_property
    def lm_states(self) -> Ints:
        """For each state, the state of the LM's own graph that it stands for, or NO_STATE."""
        if not self.revisions:
            return np.arange(self.fst.num_states)
        return self._carried(self.revisions[0].origins, 0, NO_STATE)

    @cached_property
    def slot_nestings(self) -> Ints:
        """For each state, its nesting in `slots`."""
        if not self.slots:
            return np.full(self.fst.num_states, OUTSIDE)
        place = [revision.refiner for revision in self.revisions].index("slots")
        return self._carried(self.slots.nesting_of_state, place, OUTSIDE)

    def is_revised_by(self, refiner: Refiner) -> bool:
        return any(revision.refiner == refiner for revision in self.revisions)

    def added_by(self, refiner: Refiner) -> Flags:
        """For each state, whether the refiner added it or the state that it stands for."""
        is_added = np.zeros(self.fst.num_states, bool)
        for place, revision in enumerate(self.revisions):
            if revision.refiner == refiner:
                is_added |= self._carried(revision.is_added.astype(np.int8), place, 0) > 0
        return is_added

    def _carried(self, values: Ints, place: int, unknown: int) -> Ints:
        """Values by state after the revision at `place`, as values by state of `fst`."""
        for revision in self.revisions[place + 1 :]:
            values = np.where(revision.origins == NO_STATE, unknown, values[revision.origins])
        return values
