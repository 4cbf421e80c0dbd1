"""The LM as a graph over the lexicon's words."""

import numpy as np

from graphpipe.engine.stage import Stage
from graphpipe.errors import GraphpipeError
from graphpipe.lm.from_graph import graph_to_fst
from graphpipe.lm.from_ngrams import ngrams_to_fst
from graphpipe.notes import note
from graphpipe.types.fst import Fst, WordGraph
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.ngrams import NgramModel


class BuildGrammar(Stage):
    name = "G"
    gives = ("G", "lexicon")

    def run(self, lm_lexicon: Lexicon, lm: NgramModel | WordGraph) -> tuple[Fst, Lexicon]:
        if isinstance(lm, NgramModel):
            grammar = ngrams_to_fst(lm, lm_lexicon.words)
        else:
            grammar = graph_to_fst(lm, lm_lexicon.words)
        if not np.isfinite(grammar.finals).any():
            raise GraphpipeError("No sentence can end in this LM.", "Give </s> a probability above zero.")
        note("G", grammar.describe(), states=grammar.num_states, arcs=grammar.num_arcs)
        return grammar, lm_lexicon
