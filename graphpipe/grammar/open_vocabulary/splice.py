"""Joins the spelling model to G."""

from itertools import compress
from typing import NamedTuple

import numpy as np

from graphpipe.errors import ConfigError, LimitError
from graphpipe.fst.renumber import relabelled
from graphpipe.grammar.backoff import states_between_words
from graphpipe.grammar.weights import weighed
from graphpipe.lang.pieces import CONTINUES, OPENS
from graphpipe.lm.corpus import UNKNOWN_WORDS
from graphpipe.notes import detail, warn
from graphpipe.types.arrays import Floats, Ints
from graphpipe.types.fst import EPSILON, NOT_FINAL, Fst, make_arcs
from graphpipe.types.lexicon import Lexicon

from .model import SpellingModel

MAX_COPIED_ARCS = 20_000_000
# The cost of `<unk>` in an LM that has none.
ENTRY_COST = 3.0
# Toolkits write a score such as -99 for an `<unk>` that is never to be used. It counts as none.
NEVER = 100.0
# An `<unk>` that costs this much more than ENTRY_COST stands for one unseen word, not for all of them.
UNLIKELY = 5.0


class Entries(NamedTuple):
    """An unknown word may lead from `sources[i]` to `returns[i]`, for `costs[i]` and its spelling."""

    sources: Ints
    costs: Floats
    returns: Ints


class Weights(NamedTuple):
    scale: float
    word_bonus: float
    unknown_cost: float


def splice(
    G: Fst, lexicon: Lexicon, backoff_state: int | None, model: SpellingModel, weights: Weights
) -> tuple[Fst, Lexicon, Ints]:
    """The new G and lexicon, and for each state the old one that it is or returns to."""
    _refuse_piece_names(lexicon)
    pieces = model.pieces
    extended = lexicon.extended(pieces.words.names, pieces.spellings)
    labels = extended.words.lookup(pieces.words.names)
    one_word = relabelled(weighed(model.fst, weights.scale, word_bonus=0), labels)
    one_word.arcs_of(0)["cost"] += np.float32(weights.unknown_cost)
    entries = _entries(G, lexicon.words.lookup(UNKNOWN_WORDS), backoff_state, weights)
    opened, origins = _with_copies(G, one_word, entries, backoff_state)
    return opened, extended, origins


def _refuse_piece_names(lexicon: Lexicon) -> None:
    """Words without a spelling are only written, and may well be pieces."""
    for word in compress(lexicon.words.names, lexicon.spellings.covers(len(lexicon.words)).tolist()):
        if word.startswith((OPENS, CONTINUES)):
            raise ConfigError(
                f"The word {word} would be taken for a piece of an unknown word.",
                f"With open_vocabulary, no word may begin with {OPENS} or {CONTINUES}.",
            )


def _entries(G: Fst, unknown_labels: Ints, unigrams: int | None, weights: Weights) -> Entries:
    """The arcs of `<unk>`. Without any, the back-off state, or else every state between words."""
    scale, word_bonus, unknown_cost = weights
    is_usable = G.arcs["cost"] <= scale * NEVER - word_bonus + 1e-3
    places = np.flatnonzero(np.isin(G.arcs["ilabel"], unknown_labels) & is_usable)
    if not len(places):
        states = states_between_words(G) if unigrams is None else np.array([unigrams])
        return Entries(states, np.full(len(states), scale * ENTRY_COST - word_bonus, np.float32), states)

    sources, arcs = G.sources_of(places), G.arcs[places]
    # In a back-off LM all go on as the unigram does, so that one copy serves.
    if unigrams is not None:
        arcs["target"] = [*arcs["target"][sources == unigrams], unigrams][0]
    text = "entered through the LM's <unk>"
    excess = float(arcs["cost"].min()) + word_bonus - scale * ENTRY_COST
    if excess > scale * UNLIKELY and not unknown_cost:
        advice = f"which is so unlikely that few words will be spelled: try lm.unknown_cost={-excess:.0f}"
        warn("open vocabulary", f"{text}, {advice}")
    else:
        detail("open vocabulary", text)
    return Entries(sources, arcs["cost"], arcs["target"])


def _with_copies(G: Fst, model: Fst, entries: Entries, unigrams: int | None) -> tuple[Fst, Ints]:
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
    opened = G.with_arcs(
        np.concatenate([sources, copy_sources]), np.concatenate([arcs, copies.ravel()]), finals
    )
    return opened, np.concatenate([np.arange(G.num_states), np.repeat(returns, size)])
