"""Every optimizer takes any G: with epsilons, not deterministic, and with outputs of its own."""

import math
import random
from itertools import product

import numpy as np
import pytest

from graphpipe.compile.classic.recipe import compose_and_determinize
from graphpipe.compile.direct.build import build_directly
from graphpipe.types.fst import Fst, make_arcs
from graphpipe.types.lexicon import Lexicon, Spellings
from graphpipe.types.symbols import Symbols

pytestmark = pytest.mark.bounds
BUILDERS = {
    "direct": build_directly,
    "determinize_star": lambda *inputs: compose_and_determinize(*inputs, "determinize_star_log", 600, None),
    "determinize": lambda *inputs: compose_and_determinize(*inputs, "determinize", 600, None),
}


def random_inputs(rng):
    spellings = [rng.choices([1, 2], k=rng.randint(1, 3)) for _ in range(5)]
    lexicon = Lexicon(
        Symbols(("<eps>", "a", "b", "c", "d", "unspelled")),
        Spellings.of([2, 1, 3, 4, 2], spellings, [rng.random() for _ in spellings]),
    )
    rows = [(0, 1, 1, 1.0, 0)]
    for _ in range(12):
        source, target, word = rng.randrange(4), rng.randrange(4), rng.randrange(6)
        if word or source < target:
            rows.append((source, word, rng.choice([word, word, 0, 3]), rng.uniform(-1, 3), target))
    sources, *columns = zip(*rows, strict=True)
    return Fst.from_arcs(sources, make_arcs(*columns), [0.5, np.inf, np.inf, 1]), lexicon


def readings(fst, tokens, spellings_of):
    """By walking every path. `spellings_of(label)` gives the tokens and cost of each way to read an arc."""
    best = {}

    def walk(state, rest, words, cost):
        if not rest and fst.finals[state] + cost < best.get(words, math.inf):
            best[words] = fst.finals[state] + cost
        for ilabel, olabel, weight, target in fst.arcs_of(state).tolist():
            for spelling, extra in spellings_of(ilabel) if ilabel else [((), 0)]:
                if rest[: len(spelling)] == spelling:
                    walk(
                        target, rest[len(spelling) :], words + (olabel,) * bool(olabel), cost + weight + extra
                    )

    walk(0, tokens, (), 0.0)
    return best


@pytest.mark.parametrize("optimize", BUILDERS)
@pytest.mark.parametrize("seed", range(8))
def test_lg_is_l_composed_with_g(optimize, seed):
    grammar, lexicon = random_inputs(random.Random(seed))
    lg, spellings = BUILDERS[optimize](grammar, lexicon), lexicon.spellings

    def spellings_of(word):
        return [
            (tuple(spellings.labels_of(i)), spellings.cost[i]) for i in np.flatnonzero(spellings.word == word)
        ]

    for tokens in (tokens for size in range(5) for tokens in product([1, 2], repeat=size)):
        expected = readings(grammar, tokens, spellings_of)
        assert readings(lg, tokens, lambda token: [((token,), 0)]) == pytest.approx(expected, abs=2e-3)


def test_a_shared_prefix_pays_the_log_sum_of_its_words():
    lexicon = Lexicon(Symbols(("<eps>", "ab", "ac")), Spellings.of([1, 2], [[1, 2], [1, 3]]))
    grammar = Fst.from_arcs([0, 0], make_arcs([1, 2], [1, 2], -np.log([0.1, 0.3]), 0), [0])
    (first,) = build_directly(grammar, lexicon).arcs_of(0)
    assert first.cost == pytest.approx(-math.log(0.4))
