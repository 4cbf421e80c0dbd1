"""One copy of a slot for the whole LM, at the price of the words before it."""

import numpy as np

from graphpipe.errors import ConfigError
from graphpipe.types.arrays import Flags
from graphpipe.types.fst import Fst
from graphpipe.types.ngrams import MAX_ORDER

from .epsilons import is_epsilon


def with_one_return(G: Fst, is_tag: Flags, name: str) -> Fst:
    """Lead all these arcs to the one of their targets that the others back off to: the tag's own history."""
    backs_off = is_epsilon(G.arcs)
    shorter = np.arange(G.num_states)
    shorter[G.sources()[backs_off]] = G.arcs["target"][backs_off]
    returns = states = shortest = np.unique(G.arcs["target"][is_tag])
    for _ in range(MAX_ORDER):
        states = shorter[states]
        shortest = np.where(np.isin(states, returns), states, shortest)
    if len(np.unique(shortest)) > 1:
        raise ConfigError(
            f"The slot {name} cannot be shared: the states after its tag do not back off to one of them.",
            f"Sharing needs a back-off LM. Remove slots.{name}.share.",
        )
    arcs = G.arcs.copy()
    arcs["target"][is_tag] = shortest[0]
    return G._replace(arcs=arcs)
