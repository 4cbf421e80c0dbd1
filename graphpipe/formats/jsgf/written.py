"""Gives a grammar the written forms of a second one, so that neither need follow the other's shape."""

from pathlib import Path

import numpy as np

from graphpipe.fst.compose import complement, composed
from graphpipe.fst.determinize import determinized
from graphpipe.fst.minimize import minimized
from graphpipe.fst.renumber import relabelled
from graphpipe.types.fst import EPSILON, NOT_FINAL, Fst, WordGraph, join_blocks, make_arcs


def written_grammar_of(path: Path) -> Path | None:
    """time.written.gram for time.gram, if it is there."""
    beside = path.with_suffix(f".written{path.suffix}")
    return beside if beside.is_file() else None


def with_written_forms(spoken: WordGraph, written: WordGraph) -> WordGraph:
    """The phrases and costs of `spoken`. One that `written` lacks is written as before."""
    words = spoken.words.extended(written.words.names)
    grammar, writer = determinized(spoken.fst), relabelled(written.fst, words.lookup(written.words.names))
    writer.arcs["cost"] = 0
    writer = minimized(determinized(writer))
    said = _spoken_side(grammar)
    known = writer.keeping_arcs(writer.arcs["ilabel"] < len(spoken.words))
    others = composed(said, complement(determinized(_spoken_side(known)), len(spoken.words)))
    parts = [composed(said, writer)]
    if others.num_states:
        others.arcs["cost"], others.finals[others.finals < NOT_FINAL] = 0, 0
        parts.append(composed(others, grammar))
    return WordGraph(_union([part for part in parts if part.num_states]), words)


def _spoken_side(fst: Fst) -> Fst:
    arcs = fst.arcs.copy()
    arcs["olabel"] = arcs["ilabel"]
    return fst._replace(arcs=arcs)


def _union(parts: list[Fst]) -> Fst:
    starts = np.cumsum([1, *(part.num_states for part in parts[:-1])])
    for part, start in zip(parts, starts, strict=True):
        part.arcs["target"] += start
    entrance = Fst.from_arcs(np.zeros(len(parts)), make_arcs(EPSILON, EPSILON, 0, starts), [NOT_FINAL])
    return join_blocks([entrance, *parts])
