"""Joins the spelling model to G."""

from typing import NamedTuple

import numpy as np

from graphpipe.errors import LimitError
from graphpipe.grammar.hubs import states_between_words
from graphpipe.types.arrays import Floats, Ints
from graphpipe.types.fst import EPSILON, NOT_FINAL, Fst, make_arcs

MAX_COPIED_ARCS = 20_000_000


class Entries(NamedTuple):
    """An unknown word may lead from `sources[i]` to `returns[i]`, for `costs[i]` and its spelling."""

    sources: Ints
    costs: Floats
    returns: Ints


def entries_through_word(G: Fst, labels: Ints, unigrams: int | None, max_cost: float) -> Entries:
    """The arcs of `<unk>`. In a back-off LM all go on as its unigram does, so that one copy serves."""
    places = np.flatnonzero(np.isin(G.arcs["ilabel"], labels) & (G.arcs["cost"] <= max_cost))
    sources, arcs = G.sources_of(places), G.arcs[places]
    if unigrams is not None:
        arcs["target"] = [*arcs["target"][sources == unigrams], unigrams][0]
    return Entries(sources, arcs["cost"], arcs["target"])


def entries_anywhere(G: Fst, unigrams: int | None, cost: float) -> Entries:
    states = states_between_words(G) if unigrams is None else np.array([unigrams])
    return Entries(states, np.full(len(states), cost, np.float32), states)


def splice(G: Fst, model: Fst, entries: Entries, unigrams: int | None) -> Fst:
    """Append a copy of the model, which has G's labels, for each state that is returned to."""
    returns, copy_of_entry = np.unique(entries.returns, return_inverse=True)
    if len(returns) > 1 and len(returns) * model.num_arcs > MAX_COPIED_ARCS:
        raise LimitError(
            f"The LM has no back-off state, so open_vocabulary needs {len(returns):,} copies of the spelling "
            f"model: more than {MAX_COPIED_ARCS:,} arcs.",
            "Put <unk> on just the arcs where unknown words may stand, or lower lm.spelling_order.",
        )
    size = model.num_states - 1
    starts = G.num_states + size * np.arange(len(returns))
    copies = np.tile(model.arcs, (len(returns), 1))
    copies["target"] = np.where(
        copies["target"] == size, returns[:, None], copies["target"] + starts[:, None]
    )

    sources, arcs = entries.sources, make_arcs(EPSILON, EPSILON, entries.costs, starts[copy_of_entry])
    # Every state backs off to the unigram state, so a target without epsilons would copy one of its
    # epsilons once for each arc of G. It gets the first pieces themselves.
    if (is_direct := sources == unigrams).any():
        first = copies[0, : model.offsets[1]].copy()
        first["cost"] += entries.costs[is_direct].min()
        sources = np.concatenate([sources[~is_direct], np.full(len(first), unigrams)])
        arcs = np.concatenate([arcs[~is_direct], first])

    copy_sources = (starts[:, None] + model.sources()).ravel()
    finals = np.pad(G.finals, (0, size * len(returns)), constant_values=NOT_FINAL)
    return G.with_arcs(
        np.concatenate([sources, copy_sources]), np.concatenate([arcs, copies.ravel()]), finals
    )
