"""G from an LM that is a graph already."""

from pathlib import Path

import numpy as np

from graphpipe.errors import InputError
from graphpipe.formats import kinds
from graphpipe.formats.openfst import read_word_graph
from graphpipe.fst.connect import connect
from graphpipe.fst.empty_paths import is_epsilon
from graphpipe.fst.renumber import relabelled
from graphpipe.fst.topological_sort import epsilon_order
from graphpipe.notes import note
from graphpipe.types.fst import EPSILON, NOT_FINAL, Fst, WordGraph
from graphpipe.types.symbols import Symbols


def read_lm_graph(path: Path, words: Path | None) -> WordGraph:
    with kinds.expecting(path, kinds.FST):
        graph = read_word_graph(path, words, "lm.words")
    fst = graph.fst
    if epsilon_order(fst) is None:
        cause = "this G has a cycle of arcs that read no word, on which lattice decoders fail."
        raise InputError(path, None, cause, "Remove it with fstrmepsilon.")
    note("lm", f"a graph of {fst.describe()}", states=fst.num_states, arcs=fst.num_arcs)
    return graph


def graph_to_fst(lm: WordGraph, words: Symbols) -> Fst:
    """Labels are ids in `words`, and arcs with any other word are left out."""
    labels = words.lookup(lm.words.names)
    labels[0] = EPSILON
    fst = relabelled(lm.fst, labels)
    return _without_forks(fst.keeping_arcs((fst.arcs["ilabel"] >= 0) & (fst.arcs["olabel"] >= 0)))


def _without_forks(fst: Fst) -> Fst:
    """Merge the branches of a fork of epsilons, as `fstunion` makes them, into the state that forks.

    Exact CTC would otherwise copy the fork for each last token. A back-off is no fork, and stays.
    """
    sources, targets = fst.sources(), fst.arcs["target"]
    forks = np.bincount(sources[is_epsilon(fst.arcs)], minlength=fst.num_states) > 1
    if not forks.any():
        return fst
    has_one_way_in = np.bincount(np.append(targets, 0), minlength=fst.num_states) == 1
    merged = is_epsilon(fst.arcs) & forks[sources] & has_one_way_in[targets]
    home, entry_cost = np.arange(fst.num_states), np.zeros(fst.num_states, np.float32)
    home[targets[merged]], entry_cost[targets[merged]] = sources[merged], fst.arcs["cost"][merged]
    for _ in range(fst.num_states.bit_length()):
        home, entry_cost = home[home], entry_cost + entry_cost[home]
    arcs, finals = fst.arcs.compress(~merged), np.full(fst.num_states, NOT_FINAL)
    arcs["cost"] += entry_cost[sources[~merged]]
    np.minimum.at(finals, home, fst.finals + entry_cost)
    return connect(Fst.from_arcs(home[sources[~merged]], arcs, finals))
