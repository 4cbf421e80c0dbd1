"""Boosted graphs against the definition, on every short sentence of random graphs."""

import itertools
import math
import random

import numpy as np
import pytest

from graphpipe.errors import LimitError
from graphpipe.grammar.backoff import find_backoff_state
from graphpipe.grammar.hotwords import boost
from graphpipe.grammar.hotwords.trie import Hotwords
from graphpipe.types.arrays import offsets_of
from graphpipe.types.fst import Fst, make_arcs

pytestmark = pytest.mark.bounds
KNOWN = [1, 2, 3]
UNKNOWN = 4


def fst_of(arcs, finals):
    sources, labels, costs, targets = zip(*arcs, strict=True)
    return Fst.from_arcs(sources, make_arcs(labels, labels, costs, targets), finals)


def boosted(G, phrases, num_words=UNKNOWN + 1):
    words = np.array([word for phrase in phrases for word in phrase], np.int32)
    boosts = np.array(list(phrases.values()), np.float32)
    return boost.boost_hotwords(
        G, find_backoff_state(G), Hotwords(offsets_of([*map(len, phrases)]), words, boosts, num_words)
    )[0]


def sentence_costs(G, length):
    arcs = [G.arcs_of(state).tolist() for state in range(G.num_states)]
    best, waiting = {}, [(0, (), 0.0)]
    while waiting:
        onward = []
        for state, words, cost in waiting:
            if len(words) <= length and cost < best.get((state, words), math.inf) - 1e-5:
                best[state, words] = cost
                onward += [(to, (*words, w) if w else words, cost + c) for _, w, c, to in arcs[state]]
        waiting = onward
    costs = {}
    for (state, words), cost in best.items():
        costs[words] = min(costs.get(words, math.inf), cost + float(G.finals[state]))
    return {words: cost for words, cost in costs.items() if cost < math.inf}


def backoff_lm(rng):
    """The arcs and finals of a trigram whose state 1 has the unigrams."""
    histories = [(0,), (), *((word,) for word in KNOWN if rng.random() < 0.8)]
    histories += [(*h, word) for h in histories for word in KNOWN if h and rng.random() < 0.5]

    def state_of(words):
        return next(histories.index(words[cut:]) for cut in range(4) if words[cut:] in histories)

    arcs = [(state_of(h), 0, rng.uniform(-0.3, 2), state_of(h[1:])) for h in histories if h]
    for history, word in itertools.product(histories, KNOWN):
        if not history or (*history, word) in histories or rng.random() < 0.5:
            arcs.append((state_of(history), word, rng.uniform(0.5, 4), state_of((*history, word))))
    rng.shuffle(arcs)
    return arcs, [rng.uniform(0, 2) if not h or rng.random() < 0.5 else math.inf for h in histories]


def grammar(rng):
    """Not deterministic, and with cycles of epsilons."""
    states = range(rng.randint(2, 6))
    arcs = [
        (rng.choice(states), rng.choice([0, *KNOWN]), rng.random(), rng.choice(states)) for _ in range(12)
    ]
    return arcs, [rng.choice([0.5, math.inf]) for _ in states[1:]] + [0]


def random_phrases(rng, words):
    return {
        tuple(rng.choices(words, k=rng.randint(1, 4))): rng.uniform(0, 5) for _ in range(rng.randint(1, 7))
    }


def occurrences(sentence, phrases):
    spans = itertools.combinations(range(len(sentence) + 1), 2)
    return [(range(a, b), phrases[sentence[a:b]]) for a, b in spans if sentence[a:b] in phrases]


@pytest.mark.parametrize("seed", range(60))
def test_each_occurrence_gains_its_boost_and_new_words_stand_only_in_phrases(seed):
    rng = random.Random(seed)
    arcs, finals = backoff_lm(rng)
    phrases = random_phrases(rng, rng.choice([KNOWN[:2], KNOWN, [*KNOWN[:2], UNKNOWN]]))
    typical = np.median([cost for source, _, cost, _ in arcs if source == 1])
    expected = {}
    for sentence, cost in sentence_costs(fst_of([*arcs, (1, UNKNOWN, typical, 1)], finals), 5).items():
        found = occurrences(sentence, phrases)
        covered = {place for span, _ in found for place in span}
        if all(word != UNKNOWN or place in covered for place, word in enumerate(sentence)):
            expected[sentence] = cost - sum(gain for _, gain in found)
    assert sentence_costs(boosted(fst_of(arcs, finals), phrases), 5) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("seed", range(60))
def test_any_graph_gains_its_boosts_and_keeps_its_other_costs(seed):
    rng = random.Random(seed)
    G, phrases = fst_of(*grammar(rng)), random_phrases(rng, KNOWN)
    before, after = sentence_costs(G, 5), sentence_costs(boosted(G, phrases), 5)
    for sentence in before.keys() | after.keys():
        if found := occurrences(sentence, phrases):
            assert after[sentence] <= before.get(sentence, math.inf) - sum(gain for _, gain in found) + 1e-3
        else:
            assert after[sentence] == pytest.approx(before[sentence], abs=1e-5)


def test_a_grammar_takes_a_phrase_between_any_two_words():
    G = fst_of([(0, 1, 0, 1), (1, 2, 0, 2)], [math.inf, math.inf, 0])
    assert find_backoff_state(G) is None
    costs = sentence_costs(boosted(G, {(2, UNKNOWN): 1}), 4)
    assert costs.keys() == {(1, 2), (1, 2, 4), (2, 4, 1, 2), (1, 2, 4, 2), (1, 2, 2, 4)}


def test_the_unigram_state_is_found_under_any_number_and_beside_wide_slots():
    assert (
        find_backoff_state(fst_of([(0, 0, 1, 2), (0, 1, 1, 1), (1, 0, 1, 2), (2, 1, 1, 1)], [0, 0, 0])) == 2
    )
    slots = [arc for s in range(2, 22) for arc in [(1, 0, 1, s), *((s, word, 1, 1) for word in range(1, 30))]]
    assert (
        find_backoff_state(fst_of([(0, 0, 1, 1), (1, 1, 1, 1), *slots], np.zeros(22)), np.arange(22) > 1) == 1
    )


def test_phrases_that_share_a_common_first_word_do_not_multiply_its_contexts():
    size = 300
    words = range(2, size + 2)
    arcs = [(0, 0, 1, 1), (1, 1, 1, 2), (2, 0, 1, 1)]
    for word in words:
        after_word, after_both = 2 * word - 1, 2 * word
        arcs += [(1, word, 5, after_word), (after_word, 0, 1, 1), (after_word, 1, 1, after_both)]
        arcs += [(after_both, 0, 1, 2)]
    G = fst_of(arcs, np.zeros(2 * size + 3))
    assert boosted(G, {(1, word): 2 for word in words}, size + 2).num_arcs == G.num_arcs + size + 1


def test_growth_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(boost, "FREE_ARCS", 0)
    states = range(60)
    arcs = [(state, word, 1, (state + 1) % 60) for state in states for word in KNOWN]
    with pytest.raises(LimitError, match="Shorten the list"):
        boosted(fst_of(arcs, np.zeros(60)), dict.fromkeys(itertools.product(KNOWN, repeat=5), 1))
