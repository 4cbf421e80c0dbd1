"""Chooses the part of a graph to draw, and names its states and labels."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from graphpipe.errors import GraphpipeError
from graphpipe.explain.built import BuiltGrammar
from graphpipe.explain.lattice import DeadEnd, Lattice, cheapest_path
from graphpipe.explain.rejection import reject
from graphpipe.explain.sentence import sentences_in
from graphpipe.types.fst import Fst

from .graphs import Drawing, check_size

_EPSILON_SHOWN = "ε"


def graph_dot(built: BuiltGrammar, name: str, graph: Fst, arguments: Sequence[str]) -> str:
    """The paths of the sentence in `arguments`, or all of the graph if there is none."""
    if arguments:
        words = list(chain(*sentences_in(arguments)))
        part = _around_sentence(built, graph, words)
        check_size(f"This part of {name}", part.fst.num_states, part.fst.num_arcs)
        path = cheapest_path(part.fst)
        caption = f"{' '.join(words)}\nIn {name}, at a cost of {path.cost:z.4f}"
    else:
        check_size(name, graph.num_states, graph.num_arcs)
        part, path, caption = Lattice(graph, np.arange(graph.num_states)), None, f"{name}: {graph.describe()}"
    outputs, states = (_EPSILON_SHOWN, *built.names[1:]), part.states.tolist()
    if graph is built.G:
        inputs, labels = outputs, [_describe_state(built, state) for state in states]
    else:
        inputs, labels = (_EPSILON_SHOWN, *built.token_names), list(map(str, states))
    return Drawing(part.fst, inputs, outputs, labels, path).dot(caption)


def _around_sentence(built: BuiltGrammar, graph: Fst, words: list[str]) -> Lattice:
    """G is walked first in any case, because only it can tell why a sentence fails."""
    walker = built.walker()
    sentence = walker.matcher.sentence(words)
    found = walker.walk(sentence)
    if isinstance(found, DeadEnd):
        raise GraphpipeError("The graph has no path for this sentence.", reject(built, sentence, found).text)
    if graph is not built.G:
        free_tokens = np.zeros(len(built.tokens.names) + 1, np.float32)
        found = replace(walker, graph=graph, input_costs=free_tokens).walk(sentence)
        assert isinstance(found, Lattice)
    return found


def _describe_state(built: BuiltGrammar, state: int) -> str:
    history = built.history(state)
    if history is None or built.ngrams is None:
        return f"{built.region_name(state)}\n{state}"
    words = built.ngrams.words_of(history)
    certain = built.from_last_tag(words)
    text = "… " * (certain != words) + " ".join(certain) or "(no history)"
    return f"{text}\n(in a hotword)" if built.is_hotword_copy(state) else text
