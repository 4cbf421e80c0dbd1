"""T, L and G with disambiguation symbols, for users who compose on their own."""

import numpy as np

from graphpipe.compile.ctc.shapes import TopologyName
from graphpipe.compile.ctc.transducer import topology_fst
from graphpipe.compile.lexicon_fst import lexicon_fst, with_disambiguation
from graphpipe.types.fst import Fst
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.symbols import BACKOFF_NAME, Symbols
from graphpipe.types.tokens import Tokens

from .tables import disambiguation_names


def disambiguated_t(topology: TopologyName, tokens: Tokens, lexicon: Lexicon) -> Fst:
    labels = len(tokens.names) + 1 + np.arange(len(disambiguation_names(lexicon)))
    return topology_fst(topology, tokens, labels)


def disambiguated_l(tokens: Tokens, lexicon: Lexicon, words: Symbols) -> Fst:
    """Its outputs are ids of `words`."""
    backoff = len(tokens.names) + 1
    spellings = lexicon.spellings.renumbered(words.lookup(lexicon.words.names))
    return lexicon_fst(with_disambiguation(spellings, backoff), [backoff], words.lookup([BACKOFF_NAME]))


def disambiguated_g(grammar: Fst, lexicon: Lexicon, words: Symbols) -> Fst:
    """Its inputs are ids of `words`."""
    arcs = grammar.arcs.copy()
    arcs["ilabel"] = words.lookup([BACKOFF_NAME, *lexicon.words.names[1:]])[arcs["ilabel"]]
    return grammar._replace(arcs=arcs).sorted_by("ilabel")
