"""Kaldi's beam search, as kaldi-decoder has it."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from graphpipe.errors import GraphpipeError
from graphpipe.types.arrays import Floats


class Pruning(NamedTuple):
    beam: float
    max_active: int
    min_active: int


@dataclass(frozen=True)
class BestPath:
    labels: list[int]  # one a frame
    words: list[int]
    acoustic_cost: float
    graph_cost: float
    reached_final: bool  # if not, this is the best path to any state


class Search:
    """Holds a vector FST in memory. The decoder does not check that the graph's labels fit the scores."""

    def __init__(self, graph: Path, beam: float, max_active: int, min_active: int = 20) -> None:
        import kaldi_decoder
        import kaldifst

        self._graph = kaldifst.StdVectorFst.read(str(graph))
        if self._graph is None:
            raise GraphpipeError("kaldifst cannot load the graph.", "Check the free memory, and run again.")
        # The decoder aborts unless min_active is the smaller.
        self._options = kaldi_decoder.FasterDecoderOptions(beam, max_active, min(min_active, max_active - 1))

    def best_path(self, log_probabilities: Floats) -> BestPath:
        import kaldi_decoder
        import kaldifst

        decoder = kaldi_decoder.FasterDecoder(self._graph, self._options)
        decoder.decode(kaldi_decoder.DecodableCtc(log_probabilities))
        found, path = decoder.get_best_path()
        if not found:
            return BestPath([], [], float("inf"), float("inf"), reached_final=False)
        _, labels, words, weight = kaldifst.get_linear_symbol_sequence(path)
        return BestPath(labels, words, weight.value2, weight.value1, decoder.reached_final())
