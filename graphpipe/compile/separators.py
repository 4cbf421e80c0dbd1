"""Lets a separator between words repeat, lead, and be absent at the end, as in real model output.

This refines LG and not G. In G, a word would have to end before its separator, and then every prefix that is
a word would be a hypothesis of its own, which slows the search.
"""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np

from graphpipe.fst.connect import accessible, coaccessible
from graphpipe.fst.renumber import reversed_arcs, subgraph
from graphpipe.fst.shortest_distance import shortest_distance
from graphpipe.kernels.arcs import set_arc
from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.lang.speller import Speller
from graphpipe.parallel import for_each_span, row_spans
from graphpipe.types.arrays import Flags, Floats, Ints, Records, offsets_of
from graphpipe.types.fst import ARC, EPSILON, NOT_FINAL, Fst
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.tokens import Tokens

Mode = Literal["exact", "closing", "between"]


def separator_mode(speller: Speller, lexicon: Lexicon, wanted: Mode | None) -> Mode:
    """A missing last separator costs the search an eighth, so a lexicon that demands it is believed."""
    # An LM over tokens scores the separator like any other.
    if not speller.tokens.separator_label or lexicon.of_tokens:
        return "exact"
    return wanted or ("closing" if speller.closes_words else "between")


def built_for_separators(build: Callable[[Lexicon], Fst], lexicon: Lexicon, tokens: Tokens) -> Fst:
    """The LG that `build` makes, in which `new|york` and `newyork` do not share the state before `york`.

    A separator loop on such a state would stand in both words. So the token that follows a separator within
    a spelling has a label of its own while LG is built.
    """
    spellings, num_labels = lexicon.spellings, len(tokens.names) + 1
    follows_separator = np.append(False, spellings.labels == (tokens.separator_label or EPSILON))
    follows_separator[spellings.offsets] = False
    if not follows_separator.any():
        return build(lexicon)
    labels = spellings.labels + np.int32(num_labels) * follows_separator[:-1]
    lg = build(Lexicon(lexicon.words, spellings._replace(labels=labels)))
    lg.arcs["ilabel"] %= num_labels
    return lg


class _Additions(NamedTuple):
    """What LG gains: a separator loop at each state between words, and copies of some arcs.

    Some words are known only at their separator, as `the` beside `they`. The arc of such a word's last
    letter gets a copy, which outputs the word and ends the sentence in a new last state.
    """

    separator: int
    is_between_words: Flags
    endings: Floats  # for each state, the cost of ending the sentence there
    num_last_words: Ints  # for each state, the words that its separator outputs and that can end a sentence


def loosened(lg: Fst, tokens: Tokens, mode: Mode) -> Fst:
    """`lg` is sorted by input label, and so is the result."""
    separator = tokens.separator_label or EPSILON
    if mode == "exact":
        return lg
    is_between_words, spans = np.zeros(lg.num_states, bool), row_spans(lg.offsets)
    is_between_words[0] = True
    for_each_span(_mark_targets, spans, lg, separator, is_between_words)
    additions = _Additions(separator, is_between_words, lg.finals, np.zeros(lg.num_states, np.int32))
    finals, num_added = lg.finals, is_between_words.astype(np.int32)
    if mode == "between":
        epsilons = np.flatnonzero(lg.arcs["ilabel"] == EPSILON)
        has_output = lg.arcs["olabel"][epsilons] != EPSILON
        additions = additions._replace(endings=_cheapest_endings(lg, epsilons[~has_output]))
        finals = np.append(finals, np.float32(0))
        for_each_span(_end_before_separators, spans, lg, additions, finals)
        for_each_span(_count_copies, spans, lg, additions, num_added)
    offsets = np.empty(len(finals) + 1, np.int64)
    np.add(lg.offsets, offsets_of(num_added), out=offsets[: lg.num_states + 1])
    offsets[-1] = offsets[lg.num_states]
    result = Fst(offsets, np.empty(offsets[-1], ARC), finals)
    for_each_span(_write_arcs, spans, lg, additions, result)
    return _with_output_endings(result, additions) if mode == "between" and has_output.any() else result


def _with_output_endings(lg: Fst, additions: _Additions) -> Fst:
    """Where epsilons after a last separator have outputs, an epsilon beside it leads to a copy of them.

    The copy reads no token, so the separator can be skipped only at the end of the sentence.
    """
    epsilons = lg.keeping_arcs(lg.arcs["ilabel"] == EPSILON)
    can_end = coaccessible(epsilons, lg.finals < NOT_FINAL)
    epsilons = epsilons.keeping_arcs(can_end[epsilons.arcs["target"]])
    sources = epsilons.sources()
    has_output = np.bincount(sources[epsilons.arcs["olabel"] != EPSILON], minlength=lg.num_states) > 0
    leads_to_output = coaccessible(epsilons, has_output)

    places = np.flatnonzero((lg.arcs["ilabel"] == additions.separator) & leads_to_output[lg.arcs["target"]])
    places = places[~additions.is_between_words[lg.sources_of(places)]]
    is_copied = accessible(epsilons, np.bincount(lg.arcs["target"][places], minlength=lg.num_states) > 0)
    copy_of = lg.num_states - 1 + np.cumsum(is_copied)
    arcs = np.concatenate([lg.arcs.take(places), epsilons.arcs.compress(is_copied[sources])], dtype=ARC)
    arcs["ilabel"], arcs["target"] = EPSILON, copy_of[arcs["target"]]
    sources = np.concatenate([lg.sources_of(places), copy_of[sources[is_copied[sources]]]])
    return lg.with_arcs(sources, arcs, np.concatenate([lg.finals, lg.finals[is_copied]]), first=True)


def _cheapest_endings(fst: Fst, places: Ints) -> Floats:
    """For each state, the cost of ending the sentence there, after any number of the arcs at `places`."""
    epsilons, states = subgraph(fst, places)
    endings = fst.finals.copy()
    endings[states] = shortest_distance(reversed_arcs(epsilons), epsilons.finals, delta=0.0).cost
    return endings


@kernel
def _mark_targets(begin: int, end: int, fst: Fst, label: int, is_target: Flags) -> None:
    for index in range(fst.offsets[begin], fst.offsets[end]):
        if fst.arcs[index].ilabel == label:
            is_target[fst.arcs[index].target] = True


@kernel
def _end_before_separators(begin: int, end: int, lg: Fst, additions: _Additions, finals: Floats) -> None:
    """Where a sentence can end after a separator, it is to end before it too, at the same cost."""
    for state in range(begin, end):
        if additions.is_between_words[state]:
            continue
        for index in range(lg.offsets[state], lg.offsets[state + 1]):
            cost = _ending_cost(lg.arcs[index], additions)
            if lg.arcs[index].olabel == EPSILON:
                finals[state] = min(finals[state], cost)
            elif cost < NOT_FINAL:
                additions.num_last_words[state] += 1


@kernel
def _count_copies(begin: int, end: int, lg: Fst, additions: _Additions, num_added: Ints) -> None:
    for state in range(begin, end):
        for index in range(lg.offsets[state], lg.offsets[state + 1]):
            num_added[state] += _num_copies(lg.arcs[index], additions)


@kernel
def _write_arcs(begin: int, end: int, lg: Fst, additions: _Additions, result: Fst) -> None:
    for state in range(begin, end):
        place, lacks_loop = result.offsets[state], additions.is_between_words[state]
        for index in range(lg.offsets[state], lg.offsets[state + 1]):
            arc = lg.arcs[index]
            if lacks_loop and arc.ilabel > additions.separator:
                set_arc(result.arcs, place, additions.separator, EPSILON, 0, state)
                place, lacks_loop = place + 1, False
            result.arcs[place] = arc
            place += 1
            if _num_copies(arc, additions):
                place = _write_copies(arc, lg, additions, result.arcs, place)
        if lacks_loop:
            set_arc(result.arcs, place, additions.separator, EPSILON, 0, state)


@subkernel
def _ending_cost(arc: Any, additions: _Additions) -> Any:
    """The cost of ending the sentence with this arc, if it is a separator."""
    return arc.cost + additions.endings[arc.target] if arc.ilabel == additions.separator else NOT_FINAL


@subkernel
def _num_copies(arc: Any, additions: _Additions) -> Any:
    return additions.num_last_words[arc.target] if arc.ilabel != EPSILON and arc.olabel == EPSILON else 0


@subkernel
def _write_copies(letter: Any, lg: Fst, additions: _Additions, arcs: Records, place: int) -> int:
    for index in range(lg.offsets[letter.target], lg.offsets[letter.target + 1]):
        word, cost = lg.arcs[index].olabel, _ending_cost(lg.arcs[index], additions)
        if word != EPSILON and cost < NOT_FINAL:
            set_arc(arcs, place, letter.ilabel, word, letter.cost + cost, len(lg.finals))
            place += 1
    return place
