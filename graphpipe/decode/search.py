"""Kaldi's beam search, as kaldi-decoder has it."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from graphpipe.errors import GraphpipeError
from graphpipe.types.arrays import Floats

KALDI_BEAM, KALDI_MIN_ACTIVE = 16.0, 20
_RETRY_FACTOR = 1.5


class Pruning(NamedTuple):
    beam: float
    max_active: int
    min_active: int

    def widened(self) -> "Pruning":
        return Pruning(_RETRY_FACTOR * self.beam, self.max_active, max(self.min_active, KALDI_MIN_ACTIVE))


@dataclass(frozen=True)
class BestPath:
    labels: list[int]  # one a frame
    words: list[int]
    acoustic_cost: float
    graph_cost: float
    reached_final: bool  # if not, this is the best path to any state


class Search:
    """Holds a const FST in memory. The decoder does not check that the graph's labels fit the scores."""

    def __init__(self, graph: Path, pruning: Pruning) -> None:
        import kaldifst

        self._graph = kaldifst.StdConstFst.read(str(graph))
        if self._graph is None:
            raise GraphpipeError("kaldifst cannot load the graph.", "Check the free memory, and run again.")
        self._pruning = pruning

    def best_path(self, log_probabilities: Floats) -> BestPath:
        """A search that reaches no final state is repeated once, wider."""
        path = self._search(log_probabilities, self._pruning)
        return path if path.reached_final else self._search(log_probabilities, self._pruning.widened())

    def _search(self, log_probabilities: Floats, pruning: Pruning) -> BestPath:
        import kaldi_decoder
        import kaldifst

        beam, max_active, min_active = pruning
        # The decoder aborts unless min_active is the smaller.
        options = kaldi_decoder.FasterDecoderOptions(beam, max_active, min(min_active, max_active - 1))
        decoder = kaldi_decoder.FasterDecoder(self._graph, options)
        decoder.decode(kaldi_decoder.DecodableCtc(log_probabilities))
        found, path = decoder.get_best_path()
        if not found:
            return BestPath([], [], float("inf"), float("inf"), reached_final=False)
        _, labels, words, weight = kaldifst.get_linear_symbol_sequence(path)
        return BestPath(labels, words, weight.value2, weight.value1, decoder.reached_final())
