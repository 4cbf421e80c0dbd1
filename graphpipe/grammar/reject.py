"""The paths on which speech that a grammar lacks comes out as one word, `<reject>`.

A loop reads any tokens, at a price for each. Alone, it would fall out of the beam during a long command, and
be gone when other speech follows. So a copy of the grammar without outputs runs just behind the grammar, and
may change to the loop after any word. The loop may also go on into the copy, for speech before a command.
"""

import numpy as np
from numpy.typing import ArrayLike

from graphpipe.errors import ConfigError
from graphpipe.fst.connect import coaccessible
from graphpipe.fst.renumber import with_start_first
from graphpipe.fst.shortest_distance import shortest_distance
from graphpipe.fst.visits import arc_probabilities, expected_visits
from graphpipe.types.arrays import Flags, Records
from graphpipe.types.fst import EPSILON, NOT_FINAL, Fst, make_arcs
from graphpipe.types.lexicon import Lexicon, Spellings
from graphpipe.types.symbols import Symbols
from graphpipe.types.tokens import Tokens

from .matching import NO_STATE
from .provenance import Provenance

# G reads this word for each token of other speech, and outputs it once.
REJECT_WORD = "<reject>"

# A stretch of other speech costs STRETCH_COST, and TOKEN_COST for each token. Both weigh sound against sound,
# so lm.scale leaves them alone. docs/commands.md says how they were chosen.
STRETCH_COST, TOKEN_COST = 20.0, 2.5
_INSTALMENTS = 5
# How far the copy runs behind the grammar, and what it pays for ending in the middle of a command.
_LAG, _UNFINISHED_COST = 0.5, 2.0


def reject_labels(words: Symbols) -> list[int]:
    """That of REJECT_WORD, or none if the graph rejects nothing."""
    return [words.ids[REJECT_WORD]] if REJECT_WORD in words else []


def with_reject_word(lexicon: Lexicon, tokens: Tokens) -> Lexicon:
    """Each token is a spelling of it, alone or before what may stand between words."""
    if REJECT_WORD in lexicon.words:
        raise ConfigError(f"The word {REJECT_WORD} is reserved.", "Remove it, or set lm.reject=false.")
    silences = lexicon.spellings.keeping(lexicon.spellings.word == lexicon.silence)
    pauses = {*silences.labels.tolist(), *filter(None, [tokens.separator_label])}
    ends = [[], *([pause] for pause in sorted(pauses))]
    spellings = [[label, *end] for label in tokens.labels.values() if label not in pauses for end in ends]
    return lexicon.extended([REJECT_WORD], Spellings.of([0] * len(spellings), spellings))


def with_rejection(provenance: Provenance, lexicon: Lexicon, strength: float) -> Provenance:
    """Each sentence keeps its cost. A path that outputs nothing stands for silence."""
    G, reject = provenance.fst, lexicon.words.ids[REJECT_WORD]
    copy = G.num_states
    gate, *loose, start = range(2 * copy, 2 * copy + _INSTALMENTS + 2)
    # A loose token also pays what the grammar's own tokens do, or a large grammar would lose to the loop.
    later = TOKEN_COST / strength + _mean_cost_of_a_token(G, lexicon)
    # Paid at once, a stretch's cost would not fit in a beam. One that ends early pays the rest as it ends.
    instalment = STRETCH_COST / strength / _INSTALMENTS
    first, unpaid = later + instalment, instalment * np.arange(_INSTALMENTS)[::-1]

    epsilons = G.keeping_arcs(G.arcs["ilabel"] == EPSILON)
    follows_word = np.bincount(G.arcs["target"][G.arcs["ilabel"] != EPSILON], minlength=copy) > 0
    is_unfinished = follows_word & ~coaccessible(epsilons, G.finals < NOT_FINAL)
    parts: list[tuple[ArrayLike, Records]] = [
        (G.sources() + copy, make_arcs(G.arcs["ilabel"], EPSILON, G.arcs["cost"], G.arcs["target"] + copy)),
        (np.flatnonzero(follows_word) + copy, make_arcs(EPSILON, EPSILON, 0, [gate] * follows_word.sum())),
        ([gate, *loose[:-1]], make_arcs(reject, EPSILON, first, loose)),
        (loose[-1], make_arcs(reject, EPSILON, later, loose[-1])),
        (loose, make_arcs(EPSILON, EPSILON, unpaid, copy)),
        (start, make_arcs([EPSILON, reject], [EPSILON, reject], [0, first], [0, loose[0]])),
        (start, _first_words(G, epsilons, lexicon.spellings.covers(len(lexicon.words)), reject)),
    ]
    sources = np.concatenate([np.broadcast_to(source, len(arcs)) for source, arcs in parts])
    copied_finals = np.where(is_unfinished, _UNFINISHED_COST, G.finals)
    finals = np.concatenate([G.finals, copied_finals, np.array([NOT_FINAL, *unpaid, _LAG])])
    rejecting = G.with_arcs(sources, np.concatenate([arcs for _, arcs in parts]), finals)
    origins = np.full(rejecting.num_states, NO_STATE, np.int32)
    origins[1:copy], origins[start] = np.arange(1, copy), 0
    return provenance.revised("reject", with_start_first(rejecting, start), origins, origins == NO_STATE)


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


def _mean_cost_of_a_token(G: Fst, lexicon: Lexicon) -> float:
    spellings, num_words = lexicon.spellings, len(lexicon.words)
    lengths = np.bincount(spellings.word, np.diff(spellings.offsets), num_words).astype(float)
    lengths /= np.bincount(spellings.word, minlength=num_words).clip(1)
    probabilities = arc_probabilities(G)
    uses = expected_visits(G, probabilities)[G.sources()] * probabilities
    cost, length = (uses * G.arcs["cost"]).sum(), (uses * lengths[G.arcs["ilabel"]]).sum()
    return max(float(cost), 0) / max(float(length), 1)
