"""Lets a separator between words repeat, lead, and be absent at the end, as in real model output.

This refines LG and not G. In G, a word would have to end before its separator, and then every prefix that is
a word would be a hypothesis of its own, which slows the search.
"""

from typing import Annotated, Literal

import numpy as np

from graphpipe.engine.stage import Stage, setting
from graphpipe.kernels.jit import kernel
from graphpipe.notes import note
from graphpipe.parallel import for_each_span, row_spans
from graphpipe.types.arrays import Flags, Floats, Ints, Records, gather_rows, offsets_of
from graphpipe.types.fst import ARC, EPSILON, Fst, make_arcs
from graphpipe.types.tokens import shown

from .speller import Speller

Mode = Literal["exact", "closing", "between"]
Separators = Annotated[
    Mode | None,
    setting(
        "lang.separators",
        None,
        "exact: one after each word. closing: it may also repeat and lead. between: the last may be absent "
        "too. Default: closing if the lexicon's words end in it, else between.",
    ),
]


class LoosenSeparators(Stage):
    name = "separators"
    gives = ("LG",)
    rank = 500
    stored = False

    separators: Separators

    def run(self, speller: Speller, LG: Fst) -> Fst:
        mode = separator_mode(speller, self.separators)
        if mode != "exact":
            freedom = (
                "may repeat, lead, or be absent at the end" if mode == "between" else "may repeat and lead"
            )
            note("separator", f"{shown(speller.tokens.boundary)} {freedom}")
        return loosened(LG, speller, mode)


def separator_mode(speller: Speller, wanted: Mode | None) -> Mode:
    """A missing last separator costs the search an eighth, so a lexicon that demands it is believed."""
    if not speller.tokens.separator_label:
        return "exact"
    return wanted or ("closing" if speller.closes_words else "between")


def loosened(lg: Fst, speller: Speller, wanted: Mode | None) -> Fst:
    """`lg` is sorted by input label, and so is the result. `wanted` is the value of lang.separators."""
    mode, separator = separator_mode(speller, wanted), speller.tokens.separator_label or EPSILON
    if mode == "exact":
        return lg
    is_between_words = np.zeros(lg.num_states, bool)
    is_between_words[0] = True
    _mark_targets(lg.arcs, separator, is_between_words)
    sources = np.flatnonzero(is_between_words)
    added, finals = make_arcs(separator, EPSILON, 0, sources), lg.finals
    if mode == "between":
        finals, twin_sources, twins = _early_endings(lg, separator, is_between_words)
        sources, added = np.concatenate([sources, twin_sources]), np.concatenate([added, twins])
    extra = Fst.from_arcs(sources, added, finals).sorted_by("ilabel")
    offsets = np.pad(lg.offsets, (0, len(finals) - lg.num_states), mode="edge")
    result = Fst(offsets + extra.offsets, np.empty(lg.num_arcs + extra.num_arcs, ARC), finals)
    for_each_span(_merge_arcs, row_spans(result.offsets), lg._replace(offsets=offsets), extra, result)
    return result


def _early_endings(lg: Fst, separator: int, is_between_words: Flags) -> tuple[Floats, Ints, Records]:
    """Where a sentence can end after a separator, it is to end before it too, at the same cost.

    Gives the final costs, with a new last state, and the arcs into that state with their sources.
    """
    sources, closing = _arcs_where(lg, lg.arcs["ilabel"] == separator)
    closing["cost"] += _cheapest_endings(lg)[closing["target"]]
    can_end = np.isfinite(closing["cost"]) & ~is_between_words[sources]
    is_silent, has_word = can_end & (closing["olabel"] == EPSILON), can_end & (closing["olabel"] != EPSILON)
    finals = np.append(lg.finals, np.float32(0))
    np.minimum.at(finals, sources[is_silent], closing["cost"][is_silent])
    return finals, *_last_token_twins(lg, sources[has_word], closing.compress(has_word))


def _arcs_where(fst: Fst, chosen: Flags) -> tuple[Ints, Records]:
    """The sources of the chosen arcs, and a copy of these."""
    places = np.flatnonzero(chosen)
    return np.searchsorted(fst.offsets, places, "right") - 1, fst.arcs.take(places)


def _cheapest_endings(fst: Fst) -> Floats:
    """For each state, the cost of ending the sentence there, after any number of epsilons."""
    sources, arcs = _arcs_where(fst, fst.arcs["ilabel"] == EPSILON)
    endings = fst.finals.copy()
    for _ in range(fst.num_states):
        costs = arcs["cost"] + endings[arcs["target"]]
        cheaper = np.flatnonzero(costs < endings[sources])
        if not len(cheaper):
            break
        np.minimum.at(endings, sources[cheaper], costs[cheaper])
    return endings


def _last_token_twins(lg: Fst, sources: Ints, closing: Records) -> tuple[Ints, Records]:
    """Some words are known only at their separator, as `the` beside `they`.

    The arc of such a word's last letter gets a twin, which outputs the word and ends the sentence.
    """
    counts = np.bincount(sources, minlength=lg.num_states)
    twin_sources, last = _arcs_where(lg, (counts > 0)[lg.arcs["target"]])
    usable = np.flatnonzero((last["olabel"] == EPSILON) & (last["ilabel"] != EPSILON))
    offsets, rows = gather_rows(offsets_of(counts), last["target"][usable])
    twinned = np.repeat(usable, np.diff(offsets))
    last, words = last.take(twinned), closing.take(rows)
    twins = make_arcs(last["ilabel"], words["olabel"], last["cost"] + words["cost"], lg.num_states)
    return twin_sources[twinned], twins


@kernel
def _mark_targets(arcs: Records, label: int, is_target: Flags) -> None:
    for index in range(len(arcs)):
        if arcs[index].ilabel == label:
            is_target[arcs[index].target] = True


@kernel
def _merge_arcs(begin: int, end: int, first: Fst, second: Fst, result: Fst) -> None:
    for state in range(begin, end):
        left, right = first.offsets[state], second.offsets[state]
        for index in range(result.offsets[state], result.offsets[state + 1]):
            if right == second.offsets[state + 1] or (
                left < first.offsets[state + 1] and first.arcs[left].ilabel <= second.arcs[right].ilabel
            ):
                result.arcs[index] = first.arcs[left]
                left += 1
            else:
                result.arcs[index] = second.arcs[right]
                right += 1
