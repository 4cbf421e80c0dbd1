"""Chooses the part of a graph to draw, and names its states and labels."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from graphpipe.compile.ctc.shapes import TopologyName
from graphpipe.compile.ctc.transducer import topology_fst
from graphpipe.compile.lexicon_fst import lexicon_fst
from graphpipe.decode.context import Context
from graphpipe.errors import GraphpipeError
from graphpipe.explain.built import BuiltGrammar
from graphpipe.explain.lists import with_lists, with_tags_as_calls
from graphpipe.explain.rejection import reject
from graphpipe.explain.sentence import sentences_in
from graphpipe.explain.walk import DeadEnd, SentenceGraph
from graphpipe.grammar.slots.runtime import call_word
from graphpipe.lang.pieces import whole_words
from graphpipe.types.fst import Fst

from .graphs import Drawing, check_size

_EPSILON_SHOWN = "ε"


def grammar_dot(built: BuiltGrammar, arguments: Sequence[str], context: Context | None) -> str:
    """`context` has the phrases that are always in the run-time slots."""
    if words := with_tags_as_calls(list(chain(*sentences_in(arguments))), context):
        built = with_lists(built, context, words)
    return graph_dot(built, "G", built.G, words)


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
        part, path = SentenceGraph(graph, np.arange(graph.num_states)), None
        caption = f"{name}: {graph.describe()}"
    if built.provenance.is_revised_by("plugin"):
        caption = f"{caption}\nA plugin changed G"
    slots = built.provenance.slots
    if graph is not built.G and slots and any(call_word(slot) in built.lexicon.words for slot in slots.names):
        caption = f"{caption}\nWithout the run-time slots, which only G has"
    outputs, states = (_EPSILON_SHOWN, *built.names[1:]), part.states.tolist()
    if graph is built.G:
        return Drawing(part.fst, outputs, outputs, list(_describe_states(built, states)), path).dot(caption)
    return Drawing(part.fst, (_EPSILON_SHOWN, *built.token_names), outputs, states, path).dot(caption)


def topology_dot(built: BuiltGrammar, topology: TopologyName) -> str:
    check_size("T", len(built.speller.tokens.labels))
    T = topology_fst(topology, built.speller.tokens, np.zeros(0, np.int32))
    check_size("T", T.num_states, T.num_arcs)
    # Two lists, so that an arc that writes its token is told from one that only reads it.
    names = [_EPSILON_SHOWN, *built.token_names]
    return Drawing(T, names, names.copy(), range(T.num_states)).dot(f"T ({topology}): {T.describe()}")


def lexicon_dot(built: BuiltGrammar) -> str:
    return graph_dot(built, "L", lexicon_fst(built.lexicon.spellings), ())


def _around_sentence(built: BuiltGrammar, graph: Fst, words: list[str]) -> SentenceGraph:
    """G is walked first in any case, because only it can tell why a sentence fails."""
    walker = built.walker()
    sentence = walker.matcher.sentence(words)
    found = walker.walk(sentence)
    if isinstance(found, DeadEnd):
        spoken = built.spoken_walker().walk(sentence)
        if isinstance(spoken, DeadEnd):
            furthest = spoken if spoken.place > found.place else found
            remedy = reject(built, sentence, furthest).text
            raise GraphpipeError("The graph has no path for this sentence.", remedy)
        # The later graphs have words only on their output side.
        labels = spoken.fst.arcs["olabel"][spoken.cheapest_path().arcs].tolist()
        names = (built.names[label] for label in labels if label and label not in walker.silent)
        found, sentence = spoken, walker.matcher.sentence([word.text for word in whole_words(names)])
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
    """Histories that are the same after their last tag may share a state, so only that part is shown."""
    assert built.ngrams
    words = built.ngrams.words_of(history)
    if tags := [place for place, word in enumerate(words) if word in built.tags]:
        words = ["(a slot)", *words[tags[-1] + 1 :]]
    return " ".join(words) or "(no history)"
