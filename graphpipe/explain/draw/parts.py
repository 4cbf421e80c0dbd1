"""Chooses the part of a graph to draw, and names its states and labels."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from graphpipe.errors import GraphpipeError
from graphpipe.explain.built import BuiltGrammar
from graphpipe.explain.rejection import reject
from graphpipe.explain.sentence import sentences_in
from graphpipe.explain.walk import DeadEnd, SentenceGraph
from graphpipe.types.fst import Fst

from .graphs import Drawing, check_size

_EPSILON_SHOWN = "ε"


def graph_dot(built: BuiltGrammar, name: str, graph: Fst, arguments: Sequence[str]) -> str:
    """The paths of the sentence in `arguments`, or all of the graph if there is none."""
    if arguments:
        words = list(chain(*sentences_in(arguments)))
        part = _around_sentence(built, graph, words)
        check_size(f"This part of {name}", part.fst.num_states, part.fst.num_arcs)
        path = part.cheapest_path()
        caption = f"{' '.join(words)}\nIn {name}, at a cost of {path.cost:z.4f}"
    else:
        check_size(name, graph.num_states, graph.num_arcs)
        part, path, caption = (
            SentenceGraph(graph, np.arange(graph.num_states)),
            None,
            f"{name}: {graph.describe()}",
        )
    if built.provenance.is_revised_by("plugin"):
        caption = f"{caption}\nA plugin changed G"
    outputs, states = (_EPSILON_SHOWN, *built.names[1:]), part.states.tolist()
    if graph is built.G:
        inputs, labels = outputs, list(_describe_states(built, states))
    else:
        inputs, labels = (_EPSILON_SHOWN, *built.token_names), list(map(str, states))
    return Drawing(part.fst, inputs, outputs, labels, path).dot(caption)


def _around_sentence(built: BuiltGrammar, graph: Fst, words: list[str]) -> SentenceGraph:
    """G is walked first in any case, because only it can tell why a sentence fails."""
    walker = built.walker()
    sentence = walker.matcher.sentence(words)
    found = walker.walk(sentence)
    if isinstance(found, DeadEnd):
        raise GraphpipeError("The graph has no path for this sentence.", reject(built, sentence, found).text)
    if graph is not built.G:
        free_tokens = np.zeros(len(built.speller.tokens.names) + 1, np.float32)
        found = replace(walker, graph=graph, input_costs=free_tokens).walk(sentence)
        if isinstance(found, DeadEnd):
            raise GraphpipeError("G has this sentence, but a plugin took it out later.", "Set draw.graph=G.")
    return found


def _describe_states(built: BuiltGrammar, states: list[int]) -> Iterator[str]:
    added_by = built.provenance.added_by
    regions = {
        "plugin": added_by("plugin"),
        "pause": added_by("silence"),
        "spelling model": built.in_spelling_model,
    }
    in_hotword = added_by("hotwords")
    for state in states:
        names = [name for name, has_state in regions.items() if has_state[state]]
        if slots := built.slots_at(state):
            names.append(f"slot {' > '.join(slots)}")
        history = built.history(state)
        if names or history is None:
            yield f"{names[0] if names else 'LM'}\n{state}"
        else:
            yield _history_text(built, history) + ("\n(in a hotword)" if in_hotword[state] else "")


def _history_text(built: BuiltGrammar, history: int) -> str:
    """Histories that differ only before a tag may share a state, so the words before one are left out."""
    assert built.ngrams
    words = built.ngrams.words_of(history)
    last_tag = max((place for place, word in enumerate(words) if word in built.tags), default=0)
    return "… " * (last_tag > 0) + " ".join(words[last_tag:]) or "(no history)"
