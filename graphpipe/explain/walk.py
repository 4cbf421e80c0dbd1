"""The part of a graph that reads one sentence, and the cheapest path through it."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from graphpipe.errors import GraphpipeError, LimitError
from graphpipe.fst.connect import coaccessible, connect
from graphpipe.fst.shortest_distance import NegativeCycleError
from graphpipe.fst.shortest_path import Path, shortest_path
from graphpipe.types.arrays import Flags, Floats, Ints, gather_rows
from graphpipe.types.fst import EPSILON, NOT_FINAL, Fst

from .sentence import Matcher, Sentence

MAX_ARCS = 30_000_000
_NOWHERE = -1


class SentenceGraph(NamedTuple):
    """Every path that reads the sentence. State n is the graph's state `states[n]` at one of its places."""

    fst: Fst
    states: Ints

    def cheapest_path(self) -> Path:
        try:
            return shortest_path(self.fst)
        except NegativeCycleError as error:
            raise GraphpipeError(
                "The sentence has no cheapest path: a cycle that writes nothing has a negative cost.",
                "Lower lm.word_bonus or the slot's boost, or give the cycle a cost.",
            ) from error


class DeadEnd(NamedTuple):
    """The furthest place that any path reaches, and the graph's states there."""

    place: int
    states: Ints


@dataclass(frozen=True)
class Walker:
    graph: Fst
    matcher: Matcher
    input_costs: Floats  # by input label: what reading it adds, infinite where it cannot be read
    silent: tuple[int, ...] = ()  # labels that may come anywhere, as epsilon does
    side: Literal["ilabel", "olabel"] = "olabel"

    def walk(self, sentence: Sentence) -> SentenceGraph | DeadEnd:
        """The arcs' costs include `input_costs`."""
        graph = self.graph
        arrivals = defaultdict(list, {0: [np.zeros(1, np.int32)]})
        is_seen = np.zeros(graph.num_states, bool)
        nodes, steps, count = [], [], 0
        while arrivals:
            place = min(arrivals)
            states, taken = self._spread(sentence, place, np.concatenate(arrivals.pop(place)), is_seen)
            for after in np.unique(taken.places[taken.places > place]).tolist():
                arrivals[after].append(graph.arcs["target"][taken.arcs[taken.places == after]])
            nodes.append(_node(place, states))
            steps.append((_node(place, taken.sources), taken.arcs, taken.places))
            if (count := count + len(taken.arcs)) > MAX_ARCS:
                raise LimitError(
                    f"More than {MAX_ARCS:,} arcs may be part of this sentence.", "Give a shorter one."
                )
        if place < len(sentence.text) or np.isinf(graph.finals[states]).all():
            return DeadEnd(place, states)
        return self._graph(np.concatenate(nodes), len(states), *map(np.concatenate, zip(*steps, strict=True)))

    def _spread(self, sentence: Sentence, place: int, arrived: Ints, is_seen: Flags) -> tuple[Ints, "_Taken"]:
        """All states at a place, in order, and the arcs that can be taken from them."""
        place_after = np.full(len(self.matcher.words), _NOWHERE, np.int32)
        place_after[[EPSILON, *self.silent]] = place
        for label, after in self.matcher.moves(sentence, place):
            place_after[label] = after
        fresh, waves, found = np.unique(arrived), [], []
        while len(fresh):
            is_seen[fresh] = True
            waves.append(fresh)
            found.append(taken := self._take(fresh, place_after))
            targets = self.graph.arcs["target"][taken.arcs[taken.places == place]]
            fresh = np.unique(targets[~is_seen[targets]])
        states = np.sort(np.concatenate(waves))
        is_seen[states] = False
        return states, _Taken(*map(np.concatenate, zip(*found, strict=True)))

    def _take(self, states: Ints, place_after: Ints) -> "_Taken":
        offsets, indices = gather_rows(self.graph.offsets, states)
        places = place_after[self.graph.arcs[self.side][indices]]
        kept = np.flatnonzero(places != _NOWHERE)
        arcs = self.graph.arcs.take(indices[kept])
        kept = kept[arcs["cost"] + self.input_costs[arcs["ilabel"]] < np.inf]
        return _Taken(states[np.searchsorted(offsets, kept, "right") - 1], indices[kept], places[kept])

    def _graph(self, nodes: Ints, num_last: int, sources: Ints, indices: Ints, places: Ints) -> SentenceGraph:
        arcs = self.graph.arcs.take(indices)
        finals = np.full(len(nodes), NOT_FINAL)
        finals[-num_last:] = self.graph.finals[nodes[-num_last:].astype(np.int32)]
        arcs["target"] = np.searchsorted(nodes, _node(places, arcs["target"]))
        arcs["cost"] += self.input_costs[arcs["ilabel"]]
        fst = Fst.from_arcs(np.searchsorted(nodes, sources), arcs, finals)
        return SentenceGraph(connect(fst), nodes[coaccessible(fst, finals < NOT_FINAL)].astype(np.int32))


class _Taken(NamedTuple):
    sources: Ints
    arcs: Ints
    places: Ints  # where each leads


def _node(place: int | Ints, states: Ints) -> Ints:
    return np.int64(place) << 32 | states
