"""Counts the errors of many values of the tuned keys with one search."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from graphpipe.parallel import ordered_map
from graphpipe.progress import with_progress
from graphpipe.types.arrays import Floats, Ints
from graphpipe.types.emissions import Emissions
from graphpipe.types.fst import Fst
from graphpipe.types.lexicon import Lexicon

from .alignment import count_errors
from .lattice_search import search_lattice
from .references import References
from .reweigh import Point, weights_at, word_kinds
from .search import Pruning
from .words import spoken_words

# A path that is further than this from the best rarely wins at any point of the grid.
LATTICE_BEAM = 13.0


@dataclass(frozen=True)
class Trials:
    graph: Fst
    built: Point  # the values that the graph has
    lexicon: Lexicon
    marks: Collection[str]
    emissions: Emissions
    references: References
    pruning: Pruning

    def errors(self, centre: Point, points: Sequence[Point]) -> dict[str, Ints]:
        """For each utterance that has a transcript, its errors at each point. The search is at `centre`."""
        kinds = word_kinds(self.lexicon)
        searched, *tried = (weights_at(point, self.built, kinds) for point in (centre, *points))

        def try_points(utterance: tuple[str, Floats]) -> tuple[str, Ints]:
            name, scores = utterance
            reference = self.references.units_of(name)

            @cache
            def errors_of(labels: tuple[int, ...]) -> int:
                words = spoken_words(labels, self.lexicon, self.marks)
                return count_errors(reference, self.references.units(words))

            lattice = search_lattice(self.graph, scores, searched, self.pruning, LATTICE_BEAM)
            return name, np.array([errors_of(tuple(lattice.best_words(each).tolist())) for each in tried])

        utterances = self.emissions
        transcribed = (utterance for utterance in utterances if utterance[0] in self.references.transcripts)
        return dict(with_progress(ordered_map(try_points, transcribed), "tuning", "utterance"))
