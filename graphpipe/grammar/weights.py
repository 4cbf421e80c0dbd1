"""Builds the LM scale and the word bonus into G, for decoders that have no such settings."""

import numpy as np

from graphpipe.types.fst import EPSILON, Fst


def weighed(grammar: Fst, scale: float, word_bonus: float) -> Fst:
    arcs, finals = grammar.arcs.copy(), grammar.finals.copy()
    for costs in (arcs["cost"], finals):
        np.multiply(costs, np.float32(scale), out=costs, where=np.isfinite(costs))
    arcs["cost"] -= np.float32(word_bonus) * (arcs["ilabel"] != EPSILON)
    return Fst(grammar.offsets, arcs, finals)
