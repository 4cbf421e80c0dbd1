"""Builds the LM scale and the word bonus into G, for decoders that have no such settings."""

from typing import Annotated

import numpy as np

from graphpipe.engine.stage import Stage, setting
from graphpipe.types.fst import EPSILON, Fst

LmScale = Annotated[float, setting("lm.scale", 1.0, "Multiplies every cost of the LM.", ge=0, le=1000)]
WordBonus = Annotated[
    float,
    setting("lm.word_bonus", 0.0, "Taken off the cost of every word, after scaling.", ge=-1000, le=1000),
]


class WeighGrammar(Stage):
    name = "weights"
    gives = ("G",)
    rank = 200
    stored = False

    scale: LmScale
    word_bonus: WordBonus

    def applies(self) -> bool:
        return (self.scale, self.word_bonus) != (1, 0)

    def run(self, G: Fst) -> Fst:
        return weighed(G, self.scale, self.word_bonus)


def weighed(grammar: Fst, scale: float, word_bonus: float) -> Fst:
    arcs, finals = grammar.arcs.copy(), grammar.finals.copy()
    for costs in (arcs["cost"], finals):
        np.multiply(costs, np.float32(scale), out=costs, where=np.isfinite(costs))
    arcs["cost"] -= np.float32(word_bonus) * (arcs["ilabel"] != EPSILON)
    return Fst(grammar.offsets, arcs, finals)
