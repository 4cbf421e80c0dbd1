"""Finds a word's best graphones. To the search they are words, and each letter is a frame that is sure.

Words are read from their last letter to their first, because endings decide much of what comes before them.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, pairwise
from unicodedata import normalize

import numpy as np

from graphpipe.decode.pruning import Pruning
from graphpipe.decode.search.bias import build_bias
from graphpipe.decode.search.network import Network
from graphpipe.decode.search.search import Search
from graphpipe.decode.search.state import NONE, Graph, Topology
from graphpipe.grammar.hotwords.trie import Hotwords
from graphpipe.letter_case import fold
from graphpipe.parallel import ordered_map
from graphpipe.types.arrays import Ints, gather_rows, offsets_of, row_of_items
from graphpipe.types.artifact import artifact
from graphpipe.types.lexicon import NO_SPELLINGS, Spellings
from graphpipe.types.symbols import Symbols

# The first two columns. The search needs a blank, though no frame has it.
BLANK, WORD_END = "", " "
_BEAM = 8.0
# With no limit on the number of hypotheses the beam never moves, so no word depends on those before it.
_PRUNING = Pruning(_BEAM, max_active=1 << 20, min_active=0)
_SCORES_A_BATCH = 1 << 17
_HANGUL = re.compile("[가-힣]+")


def letters_of(word: str, is_turkic: bool) -> str:
    """Without case, and with Hangul syllables taken apart."""
    return _HANGUL.sub(lambda found: normalize("NFD", found[0]), fold(word, is_turkic))


def backward(words: Sequence[str], letters: Symbols) -> Spellings:
    """The columns of each word's letters, from the last to the first."""
    offsets = offsets_of(np.fromiter(map(len, words), np.int64))
    columns = letters.lookup(chain.from_iterable(map(reversed, words)))
    return Spellings(
        np.arange(len(words), dtype=np.int32), offsets, columns, np.zeros(len(words), np.float32)
    )


def mirrored(spellings: Spellings) -> Spellings:
    offsets = spellings.offsets
    lasts = (offsets[:-1] + offsets[1:] - 1)[row_of_items(offsets)]
    return spellings._replace(labels=spellings.labels[lasts - np.arange(len(lasts))])


@artifact
@dataclass(frozen=True)
class G2pModel:
    letters: Symbols  # by column
    is_turkic: bool
    network: Network  # WORD_END leads back to its start, so one search reads many words
    phone_offsets: Ints  # by label of the network: its graphone's part of `phones`
    phones: Ints  # token labels, without word positions

    def pronounce(self, words: Sequence[str]) -> Spellings:
        """The words have only the model's letters. One whose letters all come out silent is left out."""
        if not words:
            return NO_SPELLINGS
        frames = backward([WORD_END + word for word in words], self.letters)
        labels = self._best_labels(frames, _PRUNING)
        # A beam may hold no way to read an odd letter. The search then skips it, or reads another.
        is_missed = labels == NONE
        is_doubtful = is_missed | np.roll(is_missed, 1)
        if len(again := np.unique(row_of_items(frames.offsets)[is_doubtful])):
            _, places = gather_rows(frames.offsets, again)
            labels[places] = self._best_labels(frames.take(again), _PRUNING._replace(beam=100 * _BEAM))
        offsets, places = gather_rows(self.phone_offsets, labels)
        said = mirrored(frames._replace(offsets=offsets[frames.offsets], labels=self.phones[places]))
        return said.keeping(np.diff(said.offsets) > 0)

    def _best_labels(self, frames: Spellings, pruning: Pruning) -> Ints:
        """For each frame its graphone, or NONE."""
        marks = np.arange(0, len(frames.labels), _SCORES_A_BATCH // len(self.letters) + 1)
        cuts = np.union1d(frames.offsets[np.searchsorted(frames.offsets, marks)], len(frames.labels))
        batches = (frames.labels[begin:end] for begin, end in pairwise(cuts))
        return np.concatenate(list(ordered_map(partial(_search, self._graph, pruning), batches)))

    @cached_property
    def _graph(self) -> Graph:
        labels, nothing = np.arange(1, len(self.letters) + 1, dtype=np.int32), np.zeros(0, np.int32)
        labels.flags.writeable = nothing.flags.writeable = False
        topology = Topology(
            self.letters.ids[BLANK], NONE, False, False, False, False, labels, nothing, nothing
        )
        no_hotwords = Hotwords(np.zeros(1, np.int64), np.zeros(0, np.int32), np.zeros(0, np.float32), 1)
        bias = build_bias(no_hotwords, NO_SPELLINGS, np.zeros(1, np.int32))
        network = self.network.frozen()
        return Graph(network, topology, network, np.array([NONE], np.int32), bias)


def _search(graph: Graph, pruning: Pruning, columns: Ints) -> Ints:
    scores = np.full((len(columns), len(graph.topology.labels)), -np.inf, np.float32)
    scores[np.arange(len(columns)), columns] = 0
    scores.flags.writeable = False
    search = Search(graph, pruning, scores.shape[1])
    search.advance(scores)
    steps = search.best_path(search.ending(is_over=False).node).steps
    symbols, labels = graph.main.symbols[steps["symbol"]], np.full(len(columns), NONE)
    fits = graph.main.labels[symbols["first_label"]] == graph.topology.labels[columns[steps["start"]]]
    labels[steps["start"][fits]] = symbols["output"][fits]
    return labels
