"""The CTC topologies (Laptev, Majumdar and Ginsburg, 2022)."""

from typing import Literal, NamedTuple

TopologyName = Literal["standard", "compact", "eesen", "minimal", "selfless"]


class Shape(NamedTuple):
    token_states: bool  # a token leads to a state of its own
    repeats: bool  # a token may last for several frames
    exact: bool  # a doubled token needs a blank between
    blank_loops: bool  # blanks loop on states before and after a token, and not between words


SHAPES: dict[TopologyName, Shape] = {
    "standard": Shape(token_states=True, repeats=True, exact=True, blank_loops=False),
    "selfless": Shape(token_states=True, repeats=False, exact=True, blank_loops=False),
    "compact": Shape(token_states=True, repeats=True, exact=False, blank_loops=False),
    "eesen": Shape(token_states=True, repeats=True, exact=False, blank_loops=True),
    "minimal": Shape(token_states=False, repeats=False, exact=False, blank_loops=False),
}
