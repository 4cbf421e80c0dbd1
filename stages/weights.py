"""Builds the LM scale and the word bonus into G."""

from graphpipe.engine.stage import Stage
from graphpipe.grammar.provenance import Provenance
from graphpipe.grammar.weights import weighed
from graphpipe.ranks import GrammarRank
from graphpipe.types.fst import Fst

from .keys import LmScale, WordBonus


class WeighGrammar(Stage):
    name = "weights"
    gives = ("G", "provenance")
    rank = GrammarRank.WEIGHTS
    stored = False

    scale: LmScale
    word_bonus: WordBonus

    def applies(self) -> bool:
        return (self.scale, self.word_bonus) != (1, 0)

    def run(self, G: Fst, provenance: Provenance) -> tuple[Fst, Provenance]:
        scaled = weighed(G, self.scale, self.word_bonus)
        return scaled, provenance.of(G).revised("weights", scaled)
