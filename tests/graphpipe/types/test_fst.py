import numpy as np
import pytest

from graphpipe.types.fst import Fst, make_arcs


def random_arcs(rng, num_states):
    count = rng.integers(0, 12)
    labels, targets = rng.integers(0, 99, (2, count)), rng.integers(0, num_states, count)
    return rng.integers(0, num_states, count), make_arcs(*labels, rng.random(count), targets)


@pytest.mark.parametrize("seed", range(30))
def test_added_arcs_follow_each_states_own(seed):
    rng = np.random.default_rng(seed)
    before, after = sorted(rng.integers(1, 8, 2))
    own, added = random_arcs(rng, before), random_arcs(rng, after)
    finals = rng.random(after, np.float32)
    result = Fst.from_arcs(*own, finals[:before]).with_arcs(*added, finals)
    assert result.finals.tolist() == finals.tolist()
    for state in range(after):
        expected = [arc for sources, arcs in (own, added) for arc in arcs[sources == state].tolist()]
        assert result.arcs_of(state).tolist() == expected
