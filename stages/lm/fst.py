"""An LM that is a graph already, such as icefall's G_3_gram.fst.txt."""

from graphpipe.engine.stage import Stage
from graphpipe.errors import InputError
from graphpipe.formats import kinds
from graphpipe.formats.openfst import read_word_graph
from graphpipe.fst.epsilons import epsilon_order
from graphpipe.notes import note
from graphpipe.types.fst import WordGraph

from ..keys import LmFst, WordTable


class ReadFst(Stage):
    name = "lm_fst"
    gives = ("lm",)

    fst: LmFst
    words: WordTable

    def applies(self) -> bool:
        return self.fst is not None

    def run(self) -> WordGraph:
        assert self.fst
        with kinds.expecting(self.fst, kinds.FST):
            graph = read_word_graph(self.fst, self.words, "lm.words")
        if epsilon_order(graph.fst) is None:
            raise InputError(
                self.fst,
                None,
                "this G has a cycle of arcs that read no word, on which lattice decoders fail.",
                "Remove it with fstrmepsilon.",
            )
        fst = graph.fst
        note("lm", f"a graph of {fst.describe()}", states=fst.num_states, arcs=fst.num_arcs)
        return graph
