"""G as one request sees it: with its run-time slots filled and its hotwords boosted, as in the search."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from graphpipe.decode.context import Context
from graphpipe.decode.search.state import NONE
from graphpipe.fst.connect import connect
from graphpipe.fst.renumber import relabelled, with_start_first
from graphpipe.fst.replace import NO_CALL, Callee, callee_of, replaced
from graphpipe.grammar.backoff import states_between_words
from graphpipe.grammar.hotwords.trie import ROOT, PhraseTrie, after_word
from graphpipe.grammar.silence import SILENCE_WORD
from graphpipe.grammar.slots.runtime import call_word
from graphpipe.grammar.slots.tags import tags_of
from graphpipe.letter_case import fold
from graphpipe.types.arrays import Floats, Ints
from graphpipe.types.fst import ARC, EPSILON, Fst, make_arcs
from graphpipe.types.lexicon import Lexicon, Spellings
from graphpipe.types.symbols import EPSILON_NAME, Symbols

from .built import BuiltGrammar
from .sentence import Sentence
from .walk import DeadEnd, SentenceGraph, Walker


@dataclass(frozen=True)
class _Boosts:
    phrases: PhraseTrie
    word_ids: Ints  # by label: the word in `phrases`, or EPSILON if nothing is said

    def applied_to(self, graph: SentenceGraph) -> SentenceGraph:
        """Its composition with the hotwords' automaton. A phrase's last word gets the boost."""
        pairs, numbers, sources, arcs = [(0, ROOT)], {(0, ROOT): 0}, [], []
        for source, (state, node) in enumerate(pairs):
            for ilabel, olabel, cost, target in graph.fst.arcs_of(state).tolist():
                word = int(self.word_ids[ilabel])
                after = node if word == EPSILON else int(after_word(self.phrases, node, word))
                if (number := numbers.setdefault((target, after), len(pairs))) == len(pairs):
                    pairs.append((target, after))
                sources.append(source)
                arcs.append((ilabel, olabel, cost - self.phrases.gain[after] * (word != EPSILON), number))
        states = [state for state, _ in pairs]
        fst = Fst.from_arcs(sources, np.array(arcs, ARC), graph.fst.finals[states])
        return SentenceGraph(fst, graph.states[states])


@dataclass(frozen=True, kw_only=True)
class _BoostingWalker(Walker):
    boosts: _Boosts

    def walk(self, sentence: Sentence) -> SentenceGraph | DeadEnd:
        found = super().walk(sentence)
        return self.boosts.applied_to(found) if isinstance(found, SentenceGraph) else found


@dataclass(frozen=True, kw_only=True)
class _WithLists(BuiltGrammar):
    """G lacks the boosts, which would take a pass over all of it. They are added to each sentence's part."""

    boosts: _Boosts
    calls: Ints  # the label of each run-time slot

    @cached_property
    def spelling_costs(self) -> Floats:
        """A slot's call can be read, and then stands for any phrase that a request may bring."""
        costs = super().spelling_costs
        costs[self.calls] = 0
        return costs

    def walker(self, any_case: bool = False) -> Walker:
        return _BoostingWalker(**_fields_of(super().walker(any_case)), boosts=self.boosts)


def with_lists(built: BuiltGrammar, context: Context | None, words: Sequence[str]) -> BuiltGrammar:
    """Of the lists, it has only the phrases that can be made of these words."""
    if context is None or not (context.graph.runtime_slots or context.search_graph.bias.phrases.gain.any()):
        return built
    request, own, search_ids = _request_grammar(context)
    lexicon = built.lexicon.extended(own.words.names, own.spellings)
    labels = lexicon.words.lookup(own.words.names)
    word_ids = np.arange(len(lexicon.words))
    is_said = search_ids != EPSILON
    word_ids[labels[is_said]], word_ids[lexicon.silence or EPSILON] = search_ids[is_said], EPSILON

    # Without spaces, since Chinese may be cut otherwise in a list.
    text = fold("".join(words))
    is_wanted = np.array([fold(name).replace(" ", "") in text for name in own.words.names]) | ~is_said
    request = request.keeping_arcs(is_wanted[request.arcs["ilabel"]])
    callees = _callees(relabelled(request, labels), context.search_graph.starts)
    calls = lexicon.words.lookup([call_word(slot.name) for slot in context.graph.runtime_slots])
    G, origins = _with_copies(built, calls, callees)
    provenance = built.provenance.revised("lists", G, origins).revised("hotwords", G)
    return _WithLists(
        **_fields_of(replace(built, provenance=provenance, lexicon=lexicon)),
        boosts=_Boosts(phrases=context.search_graph.bias.phrases, word_ids=word_ids),
        calls=calls,
    )


def with_tags_as_calls(words: Sequence[str], context: Context | None) -> list[str]:
    slots = context.graph.runtime_slots if context else ()
    calls = {tag: call_word(slot.name) for slot in slots for tag in tags_of(slot.name)}
    return [calls.get(word, word) for word in words]


def open_slots(built: BuiltGrammar, end: DeadEnd) -> list[str]:
    """The run-time slots that can come where a sentence failed."""
    if not isinstance(built, _WithLists):
        return []
    states = built.G.sources_of(np.flatnonzero(np.isin(built.G.arcs["ilabel"], built.calls)))
    return sorted({built.slots_at(state)[-1] for state in np.intersect1d(states, end.states).tolist()})


def _request_grammar(context: Context) -> tuple[Fst, Lexicon, Ints]:
    """The request's network as a graph over words; those words; and what each is to the hotwords."""
    network = context.search_graph.request
    symbols, text = network.symbols, network.text.tobytes()
    spoken = [text[begin:end].decode().strip(" ") for begin, end in pairwise(symbols["first_byte"].tolist())]
    spoken[network.num_silent :] = [name or SILENCE_WORD for name in spoken[network.num_silent :]]
    written = [context.names[label] for label in symbols["output"][:-1].tolist()]
    words = Symbols((EPSILON_NAME,)).extended(filter(None, [*spoken, *written]))
    inputs, outputs = (words.lookup(name or EPSILON_NAME for name in side) for side in (spoken, written))
    search_ids = np.zeros(len(words), np.int32)
    search_ids[inputs] = symbols["word"][:-1]
    spellings = Spellings(
        inputs, symbols["first_label"].astype(np.int64), network.labels, symbols["cost"][:-1]
    )
    read, costs = network.arcs_between(0, len(network.arcs))
    targets = network.arcs >> network.cost_bits & (1 << network.target_bits) - 1
    arcs = make_arcs(inputs[read], outputs[read], costs, targets)
    fst = Fst(network.offsets.astype(np.int64), arcs, network.finals.copy())
    return fst, Lexicon(words, spellings.keeping(inputs != EPSILON).distinct()), search_ids


def _callees(request: Fst, starts: Ints) -> dict[int, Callee]:
    """By the place in `starts`: each run-time slot, and last the hotwords' words that the LM lacks."""
    parts = {
        index: connect(with_start_first(request, start))
        for index, start in enumerate(starts.tolist())
        if start != NONE
    }
    return {
        index: callee_of(part, np.zeros(part.num_states, np.int32), 0, None)
        for index, part in parts.items()
        if part.num_states
    }


def _with_copies(built: BuiltGrammar, calls: Ints, callees: dict[int, Callee]) -> tuple[Fst, Ints]:
    """G with the callees beside their calls; and each state's own number, or that of its caller."""
    G, first_label = built.G, len(built.names)
    sources: list[Ints] = [np.empty(0, np.int64)]
    arcs = [np.empty(0, ARC)]
    for index in callees:
        if index < len(calls):
            places = np.flatnonzero(G.arcs["ilabel"] == calls[index])
            states, costs, targets = G.sources_of(places), G.arcs["cost"][places], G.arcs["target"][places]
        else:
            backoff_state = built.provenance.backoff_state
            states = targets = states_between_words(G) if backoff_state is None else np.array([backoff_state])
            costs = np.zeros(len(states))
        sources.append(states)
        arcs.append(make_arcs(first_label + index, EPSILON, costs, targets))
    calling = G.with_arcs(np.concatenate(sources), np.concatenate(arcs), G.finals)
    called = (calling.arcs["ilabel"] - first_label).clip(NO_CALL)
    copied, _ = replaced(calling, called, callees, 0)
    places = np.flatnonzero(called != NO_CALL)
    entered, firsts = np.unique(copied.arcs["target"][places], return_index=True)
    callers = np.repeat(calling.sources_of(places[firsts]), np.diff(entered, append=copied.num_states))
    return copied, np.concatenate([np.arange(G.num_states), callers]).astype(np.int32)


def _fields_of(instance: Any) -> dict[str, Any]:
    return {each.name: getattr(instance, each.name) for each in fields(instance)}
