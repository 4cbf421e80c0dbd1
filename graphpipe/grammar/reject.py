"""The paths on which speech that a grammar lacks comes out as one word, `<reject>`.

A loop reads any tokens, at a price for each. Alone, it would fall out of the beam during a long command, and
be gone when other speech follows. So a copy of the grammar without outputs runs just behind the grammar, and
may change to the loop after any word. The loop may also go on into the copy, for speech before a command.
"""

from typing import NamedTuple

import numpy as np

from graphpipe.errors import ConfigError
from graphpipe.fst.connect import coaccessible
from graphpipe.fst.renumber import with_start_first
from graphpipe.fst.shortest_distance import shortest_distance
from graphpipe.fst.visits import arc_probabilities, expected_visits
from graphpipe.types.arrays import Flags, Ints, Records
from graphpipe.types.fst import EPSILON, NOT_FINAL, Fst, make_arcs
from graphpipe.types.lexicon import Lexicon, Spellings
from graphpipe.types.symbols import Symbols
from graphpipe.types.tokens import Tokens

from .matching import NO_STATE

# G reads the first token of other speech as REJECT_WORD, and each further one as OTHER_TOKEN.
REJECT_WORD, OTHER_TOKEN = REJECT_WORDS = "<reject>", "<reject+>"

# These two weigh sound against sound, so they are costs of spellings, which lm.scale leaves alone.
# docs/commands.md says how they were chosen.
LEAVING_COST, TOKEN_COST = 4.0, 1.5
# How far the copy runs behind the grammar, and what it pays for ending in the middle of a command.
_LAG, _UNFINISHED_COST = 0.5, 2.0


class Rejecting(NamedTuple):
    G: Fst
    lexicon: Lexicon
    origins: Ints  # for each state, the old one that it is, or NO_STATE


def reject_labels(words: Symbols) -> list[int]:
    """Those of REJECT_WORDS, or none if the graph rejects nothing."""
    return words.lookup(REJECT_WORDS).tolist() if OTHER_TOKEN in words else []


def with_rejection(G: Fst, lexicon: Lexicon, tokens: Tokens, strength: float) -> Rejecting:
    """Each sentence keeps its cost. A path that outputs nothing stands for silence."""
    if taken := [word for word in REJECT_WORDS if word in lexicon.words]:
        raise ConfigError(
            f"The word {taken[0]} is reserved for rejection.", "Remove it, or set lm.reject=false."
        )
    extended = lexicon.extended(REJECT_WORDS, _token_spellings(tokens, lexicon, strength))
    reject, other_token = reject_labels(extended.words)
    copy = G.num_states
    gate, loop, start = range(2 * copy, 2 * copy + 3)
    # A loose token pays what the grammar's own tokens do, or a large grammar would lose to the loop.
    lm_cost = _mean_cost_of_a_token(G, lexicon)

    copied = make_arcs(G.arcs["ilabel"], EPSILON, G.arcs["cost"], G.arcs["target"] + copy)
    epsilons = G.keeping_arcs(G.arcs["ilabel"] == EPSILON)
    follows_word = np.bincount(G.arcs["target"][G.arcs["ilabel"] != EPSILON], minlength=copy) > 0
    is_unfinished = follows_word & ~coaccessible(epsilons, G.finals < NOT_FINAL)
    is_spelled = lexicon.spellings.covers(len(lexicon.words))
    parts = [
        (G.sources() + copy, copied),
        (np.flatnonzero(follows_word) + copy, make_arcs(EPSILON, EPSILON, 0, [gate] * follows_word.sum())),
        (gate, make_arcs(reject, EPSILON, lm_cost, loop)),
        (loop, make_arcs([other_token, EPSILON], EPSILON, [lm_cost, 0], [loop, copy])),
        (start, make_arcs([EPSILON, reject], [EPSILON, reject], [0, lm_cost], [0, loop])),
        (start, _first_words(G, epsilons, is_spelled, reject)),
    ]
    sources = np.concatenate([np.broadcast_to(source, len(arcs)) for source, arcs in parts])
    finals = [G.finals, np.where(is_unfinished, _UNFINISHED_COST, G.finals), [NOT_FINAL, 0, _LAG]]
    rejecting = G.with_arcs(sources, np.concatenate([arcs for _, arcs in parts]), np.concatenate(finals))
    origins = np.full(rejecting.num_states, NO_STATE, np.int32)
    origins[1:copy], origins[start] = np.arange(1, copy), 0
    return Rejecting(with_start_first(rejecting, start), extended, origins)


def _first_words(G: Fst, epsilons: Fst, is_spelled: Flags, reject: int) -> Records:
    """The ways into the copy. The output stands on a word's arc, as some decoders read it nowhere else."""
    sources = G.sources()
    costs = shortest_distance(epsilons).cost[sources] + _LAG
    is_first = (G.arcs["ilabel"] != EPSILON) & np.isfinite(costs)
    arcs, sources, costs = G.arcs[is_first], sources[is_first], costs[is_first]
    words = make_arcs(arcs["ilabel"], reject, costs + arcs["cost"], arcs["target"] + G.num_states)
    # The call of a run-time slot can have no output, so an epsilon leads up to it.
    calls = make_arcs(EPSILON, reject, costs, sources + G.num_states)
    return np.where(is_spelled[arcs["ilabel"]], words, calls)


def _token_spellings(tokens: Tokens, lexicon: Lexicon, strength: float) -> Spellings:
    """Each token is a spelling of both words. Those that stand between words are free, as in the grammar."""
    silences = lexicon.spellings.keeping(lexicon.spellings.word == lexicon.silence)
    free = sorted({*silences.labels.tolist(), tokens.separator_label} & {*tokens.labels.values()})
    paid = sorted({*tokens.labels.values()}.difference(free))
    counts = [len(paid), len(paid), len(free)]
    costs = np.repeat([LEAVING_COST + TOKEN_COST, TOKEN_COST, 0], counts) / strength
    spellings = [[label] for label in (*paid, *paid, *free)]
    return Spellings.of(np.repeat([0, 1, 1], counts), spellings, costs.tolist())


def _mean_cost_of_a_token(G: Fst, lexicon: Lexicon) -> float:
    spellings, num_words = lexicon.spellings, len(lexicon.words)
    lengths = np.bincount(spellings.word, np.diff(spellings.offsets), num_words)
    lengths /= np.bincount(spellings.word, minlength=num_words).clip(1)
    probabilities = arc_probabilities(G)
    uses = expected_visits(G, probabilities)[G.sources()] * probabilities
    cost, length = (uses * G.arcs["cost"]).sum(), (uses * lengths[G.arcs["ilabel"]]).sum()
    return max(float(cost), 0) / max(float(length), 1)
