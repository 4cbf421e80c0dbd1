"""The LM as a graph over the lexicon's words, and that graph once all refiners are done."""

from dataclasses import replace

import numpy as np

from graphpipe.engine.stage import Stage
from graphpipe.errors import GraphpipeError
from graphpipe.grammar.marks import MarkedGrammar, with_marks
from graphpipe.grammar.provenance import Provenance
from graphpipe.grammar.spoken import spoken_forms
from graphpipe.lang.speller import Speller
from graphpipe.lang.token_lm import named_by_tokens
from graphpipe.lm.from_graph import graph_to_fst
from graphpipe.lm.from_ngrams import UNIGRAM_STATE, ngrams_to_fst
from graphpipe.notes import detail
from graphpipe.types.fst import Fst, WordGraph
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.ngrams import NgramModel


class BuildGrammar(Stage):
    name = "G"
    gives = ("G", "lexicon", "provenance")

    def run(self, lm_lexicon: Lexicon, lm: NgramModel | WordGraph) -> tuple[Fst, Lexicon, Provenance]:
        if isinstance(lm, NgramModel):
            G = ngrams_to_fst(lm, lm_lexicon.words)
            unigram_state = UNIGRAM_STATE if np.isfinite(lm.trie.backoff).all() else None
        else:
            G, unigram_state = graph_to_fst(lm, lm_lexicon.words), None
        if not np.isfinite(G.finals).any():
            raise GraphpipeError("No sentence can end in this LM.", "Give </s> a probability above zero.")
        detail("G", G.describe(), states=G.num_states, arcs=G.num_arcs)
        return G, named_by_tokens(lm_lexicon), Provenance(G, unigram_state)


class MarkGrammar(Stage):
    name = "marked_grammar"
    gives = ("marked_grammar",)
    stored = False

    def run(
        self, G: Fst, lexicon: Lexicon, provenance: Provenance, lm_lexicon: Lexicon, speller: Speller
    ) -> MarkedGrammar:
        spoken = spoken_forms(lexicon.words, lm_lexicon.words, speller)
        return replace(with_marks(provenance.of(G), lexicon), spoken=spoken)
