"""The one graph type: a weighted transducer in flat arrays."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from graphpipe.parallel import row_spans

from .arrays import Flags, Floats, GrowingArray, Ints, Records, offsets_of, row_of_items
from .artifact import artifact
from .symbols import Symbols

EPSILON = 0
NOT_FINAL = np.float32(np.inf)
# OpenFst's own layout, so that arcs go to and from its files as they are.
ARC = np.dtype((np.record, [("ilabel", "<i4"), ("olabel", "<i4"), ("cost", "<f4"), ("target", "<i4")]))


def make_arcs(ilabel: ArrayLike, olabel: ArrayLike, cost: ArrayLike, target: ArrayLike) -> Records:
    """Arcs from their columns, which are broadcast against each other."""
    arcs = np.empty(np.broadcast(ilabel, olabel, cost, target).shape, ARC)
    arcs["ilabel"], arcs["olabel"], arcs["cost"], arcs["target"] = ilabel, olabel, cost, target
    return arcs.ravel()


@artifact
class Fst(NamedTuple):
    """State 0 is the start. Costs are -ln p, in the tropical semiring. Kernels take it as it is."""

    offsets: Ints  # int64: state s has the arcs offsets[s]:offsets[s + 1]
    arcs: Records
    finals: Floats  # float32: NOT_FINAL where the state is not final

    @staticmethod
    def from_arcs(sources: ArrayLike, arcs: Records, finals: ArrayLike) -> "Fst":
        """Group arcs by their source. The arcs of one state keep their order."""
        sources, finals = np.asarray(sources, np.int64), np.array(finals, np.float32)
        offsets = offsets_of(np.bincount(sources, minlength=len(finals)))
        return Fst(offsets, arcs.take(np.argsort(sources, kind="stable")), finals)

    @staticmethod
    def with_room(num_states: int, num_arcs: int) -> "Fst":
        """Arrays for a kernel to fill."""
        return Fst(
            np.zeros(num_states + 1, np.int64), np.empty(num_arcs, ARC), np.empty(num_states, np.float32)
        )

    def filled(self, num_states: int) -> "Fst":
        """A view of the first states and their arcs."""
        return Fst(
            self.offsets[: num_states + 1], self.arcs[: self.offsets[num_states]], self.finals[:num_states]
        )

    @property
    def num_states(self) -> int:
        return len(self.finals)

    @property
    def num_arcs(self) -> int:
        return len(self.arcs)

    def describe(self) -> str:
        return f"{self.num_states:,} states, {self.num_arcs:,} arcs"

    def keeping_arcs(self, kept: Flags) -> "Fst":
        return Fst(offsets_of(kept)[self.offsets], self.arcs.compress(kept), self.finals)

    def with_arcs(self, sources: Ints, arcs: Records, finals: Floats, first: bool = False) -> "Fst":
        """A copy with these arcs after each source's own, or `first`. `finals` may add states at the end."""
        added = Fst.from_arcs(sources, arcs, finals)
        offsets = np.pad(self.offsets, (0, added.num_states - self.num_states), mode="edge")
        places = offsets[added.sources() + (0 if first else 1)]
        # As plain bytes, because NumPy copies records field by field.
        merged = np.insert(self.arcs.view("V16"), places, added.arcs.view("V16"))
        return Fst(offsets + added.offsets, merged.view(ARC), added.finals)

    def sources(self) -> Ints:
        return row_of_items(self.offsets)

    def sources_of(self, places: Ints) -> Ints:
        """The sources of the arcs at these places."""
        return np.searchsorted(self.offsets, places, "right") - 1

    def arcs_of(self, state: int) -> Records:
        return self.arcs[self.offsets[state] : self.offsets[state + 1]]

    def sorted_by(self, field: str) -> "Fst":
        """A copy with each state's arcs in the order of `ilabel` or `olabel`."""
        keys = self.sources().astype(np.int64) << 32 | self.arcs[field]
        return self._replace(arcs=self.arcs.take(np.argsort(keys, kind="stable")))

    def stream(self) -> "FstStream":
        def blocks() -> Iterator[Fst]:
            for begin, end in row_spans(self.offsets):
                offsets = self.offsets[begin : end + 1]
                yield Fst(offsets - offsets[0], self.arcs[offsets[0] : offsets[-1]], self.finals[begin:end])

        return FstStream(self.num_states, blocks)


@dataclass(frozen=True)
class FstStream:
    """A graph that is made as it is read, and so need not fit in memory.

    Each block is an Fst of the next few states, whose arcs keep the targets of the whole graph.
    """

    num_states: int
    blocks: Callable[[], Iterator[Fst]]

    def collect(self) -> Fst:
        return join_blocks(self.blocks())


def join_blocks(blocks: Iterable[Fst], likely_states: int = 0, likely_arcs: int = 0) -> Fst:
    """One graph from blocks of its states. A guess at its size saves growing the arrays."""
    offsets = GrowingArray(np.int64, room=likely_states + 1)
    finals = GrowingArray(np.float32, room=likely_states)
    arcs = GrowingArray(ARC, room=likely_arcs)
    for block in blocks:
        offsets.append(block.offsets[:-1] + len(arcs))
        arcs.append(block.arcs)
        finals.append(block.finals)
    offsets.append(np.array([len(arcs)]))
    return Fst(offsets.finish(), arcs.finish(), finals.finish())


@artifact
@dataclass(frozen=True)
class WordGraph:
    """A graph over words together with the names of its labels. Label 0 is epsilon."""

    fst: Fst
    words: Symbols
