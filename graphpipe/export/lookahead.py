"""G as the Gr.fst of a lookahead graph."""

import numpy as np

from graphpipe.types.fst import Fst
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.symbols import Symbols


def in_lookahead_labels(grammar: Fst, lexicon: Lexicon, known: Symbols) -> tuple[Fst, Symbols]:
    """G over the words that HCLr outputs, sorted by input, and the names of its outputs.

    The lexicon spells each word as one of `known`, which may differ from it in case. Back-off arcs stay
    epsilons, as in Vosk's own Gr.fst.
    """
    inputs = np.zeros(len(lexicon.words), np.int32)
    inputs[lexicon.spellings.word] = lexicon.spellings.labels - 1
    words, arcs = known.extended(lexicon.words.names), grammar.arcs.copy()
    arcs["ilabel"], arcs["olabel"] = inputs[arcs["ilabel"]], words.lookup(lexicon.words.names)[arcs["olabel"]]
    return grammar._replace(arcs=arcs).sorted_by("ilabel"), words
