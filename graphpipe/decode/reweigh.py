"""Gives a finished graph other values of the tuned keys, without building it again."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from graphpipe.grammar.slots.tags import marks_of
from graphpipe.types.fst import EPSILON

from .context import Context
from .graph import SearchGraph, Weights
from .search.network import Network


@dataclass(frozen=True)
class Reweighing:
    """A path's cost is linear in these values, wherever on the path the graph has put it."""

    graph: SearchGraph
    weights: Weights
    hotword_strength: float
    main: Network

    @staticmethod
    def of(
        graph: SearchGraph, weights: Weights, strength: float, more_boost: Mapping[str, float]
    ) -> "Reweighing":
        """`more_boost` is added to the boost that each of these slots was built with."""
        main = _reweighed(graph.network, graph.weights, weights)
        for name, boost in more_boost.items():
            opens = main.symbols["output"] == graph.words.lookup(marks_of(name))[0]
            main.symbols["cost"][opens] -= np.float32(weights.scale * boost)
        return Reweighing(graph, weights, strength, main.frozen())

    def applied_to(self, context: Context) -> Context:
        built, hotwords, search_graph = self.graph.weights, context.hotwords, context.search_graph
        request, bias = _reweighed(search_graph.request, built, self.weights).frozen(), search_graph.bias
        if hotwords and len(hotwords.ids):
            costs = request.scale * (hotwords.costs + built.word_bonus) - self.weights.word_bonus
            gain = replace(self.graph.default_gain, strength=self.hotword_strength)
            bias = hotwords.bias(gain.boosts_of(hotwords.phrases, costs, self.weights.scale))
        return replace(
            context, search_graph=search_graph._replace(main=self.main, request=request, bias=bias)
        )


def _reweighed(network: Network, built: Weights, wanted: Weights) -> Network:
    ratio, symbols = (
        wanted.scale / built.scale,
        network.symbols.view(np.uint8).copy().view(network.symbols.dtype),
    )
    spoken = symbols[network.num_silent : -1]
    has_text = (spoken["word"] != EPSILON) & (np.diff(symbols["first_byte"][network.num_silent :]) > 0)
    has_space = network.text[spoken["first_byte"][has_text]] == ord(" ")
    opens_word = np.flatnonzero(has_text)[has_space | network.is_over_tokens]
    for_word = ratio * built.word_bonus - wanted.word_bonus
    for_unknown = wanted.unknown_cost - ratio * built.unknown_cost
    spoken["cost"][opens_word] += (for_word + for_unknown * spoken["is_piece"][opens_word]).astype(np.float32)
    return network._replace(symbols=symbols, scale=ratio)
