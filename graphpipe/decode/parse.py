"""Finds the slots in a transcript: those on the cheapest path by which the graph reads its words."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import groupby, pairwise
from math import inf
from struct import pack, unpack
from typing import NamedTuple

import numpy as np

from graphpipe.formats.request_lists import RequestLists
from graphpipe.grammar.reject import reject_labels

from .contexts import Contexts
from .graph import Mark, SearchGraph
from .references import References
from .search.network import NO_CALL, NO_STATE, Network
from .search.state import NONE, Graph
from .spans import PhraseFinder, Span, Units

# At the back-off state any word may pass, for more than a slot or the LM would ask if either had it.
_UNKNOWN_COST = 1000.0
_REQUESTS_KEPT = 64

# A state, and in a run-time slot the state of the main network to return to; else NONE.
_Node = tuple[int, int]


class _Path(NamedTuple):
    cost: float
    marks: tuple[tuple[Mark, int], ...]  # each with the number of units before it


class _Arc(NamedTuple):
    target: int
    cost: float
    symbol: int


class _WordArcs:
    """A network's arcs, by the units of their words. The pieces of unknown words are left out."""

    def __init__(
        self, network: Network, references: References, wanted: set[str], rejects: Sequence[int] = ()
    ) -> None:
        """The arcs that output one of `rejects` are left out too: they lead to a copy without marks."""
        self.network = network
        self._barred = set(np.flatnonzero(np.isin(network.symbols["output"], rejects)).tolist())
        self._arcs, self._offsets = network.arcs.data, network.offsets.data
        text, bounds = network.text.tobytes(), network.symbols["first_byte"].tolist()
        # A word has a symbol for each of its written forms. They stand together, so each run is kept as one.
        self._symbols: dict[Units, list[tuple[int, int]]] = defaultdict(list)
        texts = (text[begin:end] for begin, end in pairwise(bounds))
        end = 0
        for (word, is_piece), run in groupby(zip(texts, network.symbols["is_piece"].tolist(), strict=False)):
            begin, end = end, end + len(list(run))
            units = () if is_piece else references.units(word.decode().split(" ")[1:])
            if units and wanted.issuperset(units):
                self._symbols[tuple(units)].append((begin, end))
        self.words = PhraseFinder(self._symbols)
        self.silent = cache(lambda state: self._between(state, 0, network.num_silent))

    def reading(self, state: int, word: Units) -> Iterator[_Arc]:
        for run in self._symbols[word]:
            yield from self._between(state, *run)

    def _between(self, state: int, first_symbol: int, end_symbol: int) -> list[_Arc]:
        target_bits, cost_bits, arcs = self.network.target_bits, self.network.cost_bits, self._arcs
        shift, last = target_bits + cost_bits, self._offsets[state + 1]
        begin = bisect_left(arcs, first_symbol << shift, self._offsets[state], last)
        return [
            _Arc(
                arc >> cost_bits & (1 << target_bits) - 1,
                unpack("f", pack("I", arc << 32 - cost_bits & 0xFFFFFFFF))[0],
                arc >> shift,
            )
            for arc in arcs[begin : bisect_left(arcs, end_symbol << shift, begin, last)]
            if arc >> shift not in self._barred
        ]


class SlotParser:
    """The slots' boosts are taken back, so the result does not change with the keys that `tune` sets."""

    def __init__(
        self, graph: SearchGraph, lists: Mapping[str, RequestLists], boosts: Mapping[str, float]
    ) -> None:
        self.graph = graph
        self._contexts = Contexts(graph, {name: own._replace(hotwords=None) for name, own in lists.items()})
        self._boosts = boosts
        self._parsed: tuple[References, dict[str, list[Span]]] | None = None

    def slots_in(self, references: References) -> dict[str, list[Span]]:
        """For each transcript, in the order in which they begin. One that the graph cannot read has none."""
        if self._parsed is None or self._parsed[0] != references:
            self._parsed = references, dict(self._parse(references))
        return self._parsed[1]

    def _parse(self, references: References) -> Iterator[tuple[str, list[Span]]]:
        sentences = {name: tuple(references.units_of(name)) for name in references.transcripts}
        wanted = {unit for units in sentences.values() for unit in units}
        main = _WordArcs(self.graph.network, references, wanted, reject_labels(self.graph.words))
        walk_in = lru_cache(_REQUESTS_KEPT)(
            lambda context: _Walk(
                main,
                _WordArcs(context.search_graph.request, references, wanted),
                context.search_graph,
                self._silent_steps(),
            )
        )
        for name, units in sentences.items():
            yield name, _spans(walk_in(self._contexts[name]).cheapest(units).marks)

    def _silent_steps(self) -> list["_SilentStep"]:
        graph, steps = self.graph, []
        for output, call in graph.network.symbols[["output", "call"]][: graph.network.num_silent].tolist():
            mark = graph.marks.get(graph.words.names[output])
            boost = self._boosts[mark.slot] if mark and mark.opens else 0.0
            steps.append(_SilentStep(mark, call, graph.weights.scale * boost))
        return steps


class _SilentStep(NamedTuple):
    """What a symbol without tokens does."""

    mark: Mark | None
    call: int
    cost: float


class _Walk(NamedTuple):
    """The Viterbi algorithm over words."""

    main: _WordArcs
    request: _WordArcs
    graph: Graph
    steps: list[_SilentStep]

    def cheapest(self, units: Units) -> _Path:
        reached: list[dict[_Node, _Path]] = [{(0, NONE): _Path(0.0, ())}, *({} for _ in units)]
        backoff = (self.main.network.backoff_state, NONE)
        for place, paths in enumerate(reached):
            self._follow_epsilons(paths, place)
            ends = [arcs.words.ends_from(units, place) for arcs in (self.main, self.request)]
            for (state, caller), path in paths.items():
                for end in ends[caller != NONE]:
                    for arc in self._arcs_of(caller).reading(state, units[place:end]):
                        _offer(reached[end], (arc.target, caller), path.cost + arc.cost, path.marks)
            if backoff[0] != NO_STATE and backoff in paths and place < len(units):
                _offer(reached[place + 1], backoff, paths[backoff].cost + _UNKNOWN_COST, paths[backoff].marks)
        finished = (
            _Path(path.cost + float(self.main.network.finals[state]), path.marks)
            for (state, caller), path in reached[-1].items()
            if caller == NONE
        )
        return min([_Path(inf, ()), *finished], key=lambda path: path.cost)

    def _follow_epsilons(self, paths: dict[_Node, _Path], place: int) -> None:
        """Costs may be negative, so this is Bellman-Ford. Only a negative cycle would need more rounds."""
        improved, rounds = list(paths), 0
        while improved and (rounds := rounds + 1) <= len(paths):
            improved = [
                target
                for node in improved
                for target, cost, mark in self._epsilons(*node)
                if _offer(
                    paths,
                    target,
                    paths[node].cost + cost,
                    (*paths[node].marks, (mark, place)) if mark else paths[node].marks,
                )
            ]

    def _epsilons(self, state: int, caller: int) -> Iterator[tuple[_Node, float, Mark | None]]:
        if caller != NONE:
            yield (caller, NONE), float(self.request.network.finals[state]), None
            yield from (((arc.target, caller), arc.cost, None) for arc in self.request.silent(state))
            return
        for arc in self.main.silent(state):
            mark, call, cost = self.steps[arc.symbol]
            if call == NO_CALL:
                yield (arc.target, NONE), arc.cost + cost, mark
            elif self.graph.starts[call] != NONE:
                yield (int(self.graph.starts[call]), arc.target), arc.cost + cost, mark

    def _arcs_of(self, caller: int) -> _WordArcs:
        return self.main if caller == NONE else self.request


def _offer(paths: dict[_Node, _Path], node: _Node, cost: float, marks: tuple[tuple[Mark, int], ...]) -> bool:
    """Whether the path is the best so far, and so is kept."""
    is_best = cost < (paths[node].cost if node in paths else inf)
    if is_best:
        paths[node] = _Path(cost, marks)
    return is_best


def _spans(marks: Sequence[tuple[Mark, int]]) -> list[Span]:
    spans: list[Span] = []
    unclosed: list[int] = []
    for mark, place in marks:
        if mark.opens:
            unclosed.append(len(spans))
            spans.append(Span(mark.slot, place, place))
        elif unclosed:
            index = unclosed.pop()
            spans[index] = spans[index]._replace(end=place)
    return [span for span in spans if span.begin < span.end]
