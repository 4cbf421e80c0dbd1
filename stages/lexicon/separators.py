"""Lets a separator between words repeat, lead, and be absent at the end, as in real model output.

This refines LG and not G. In G, a word would have to end before its separator, and then every prefix that is
a word would be a hypothesis of its own, which slows the search by a fifth.
"""

import numpy as np

from graphpipe.engine.stage import Stage, setting
from graphpipe.notes import note
from graphpipe.types.arrays import Flags, Floats, Ints, Records, gather_rows, offsets_of
from graphpipe.types.fst import EPSILON, Fst, make_arcs
from graphpipe.types.tokens import Tokens, shown


class LoosenSeparators(Stage):
    name = "separators"
    gives = ("LG",)
    rank = 500
    stored = False

    strict: bool = setting(
        "lang.strict_separators", False, "Demand exactly one separator after each word, and none before."
    )

    def applies(self) -> bool:
        return not self.strict

    def run(self, tokens: Tokens, LG: Fst) -> Fst:
        if not tokens.separator_label:
            return LG
        note("separator", f"{shown(tokens.boundary)} may repeat, lead, or be absent at the end")
        return loosen_separators(LG, tokens.separator_label)


def loosen_separators(lg: Fst, separator: int) -> Fst:
    """`lg` is sorted by input label, and so is the result. It has one more state, at which all ends."""
    labels = np.ascontiguousarray(lg.arcs["ilabel"])
    sources, closing = _arcs_where(lg, labels == separator)
    is_between_words = np.zeros(lg.num_states, bool)
    is_between_words[0] = is_between_words[closing["target"]] = True
    looped = np.flatnonzero(is_between_words)
    smaller = np.flatnonzero(labels < separator)
    loop_places = (
        lg.offsets[looped] + np.diff(np.searchsorted(smaller, lg.offsets[[looped, looped + 1]]), axis=0)[0]
    )

    # Where a sentence could end after a separator, it may now end before it, at the same cost.
    closing["cost"] += _cheapest_endings(lg, labels == EPSILON)[closing["target"]]
    can_end = np.isfinite(closing["cost"]) & ~is_between_words[sources]
    is_silent, has_word = can_end & (closing["olabel"] == EPSILON), can_end & (closing["olabel"] != EPSILON)
    finals = np.append(lg.finals, np.float32(0))
    np.minimum.at(finals, sources[is_silent], closing["cost"][is_silent])
    twin_places, twins = _last_token_twins(lg, sources[has_word], closing.compress(has_word))

    loops = make_arcs(separator, EPSILON, 0, looped)
    owners = np.concatenate([looped, np.searchsorted(lg.offsets, twin_places, "right") - 1])
    return _inserted(
        lg, owners, np.concatenate([loop_places, twin_places]), np.concatenate([loops, twins]), finals
    )


def _arcs_where(fst: Fst, chosen: Flags) -> tuple[Ints, Records]:
    """The sources of the chosen arcs, and a copy of these."""
    places = np.flatnonzero(chosen)
    return np.searchsorted(fst.offsets, places, "right") - 1, fst.arcs.take(places)


def _cheapest_endings(fst: Fst, is_epsilon: Flags) -> Floats:
    """For each state, the cost of ending the sentence there, after any number of epsilons."""
    sources, arcs = _arcs_where(fst, is_epsilon)
    endings = fst.finals.copy()
    for _ in range(fst.num_states):
        costs = arcs["cost"] + endings[arcs["target"]]
        cheaper = np.flatnonzero(costs < endings[sources])
        if not len(cheaper):
            break
        np.minimum.at(endings, sources[cheaper], costs[cheaper])
    return endings


def _last_token_twins(lg: Fst, sources: Ints, closing: Records) -> tuple[Ints, Records]:
    """Some words are known only at their separator, as `the` beside `they`. The arc of such a word's last
    letter gets a twin, which outputs the word and ends the sentence. Gives the places of the originals too.
    """
    counts = np.bincount(sources, minlength=lg.num_states)
    places = np.flatnonzero((counts > 0)[lg.arcs["target"]])
    places = places[(lg.arcs["olabel"][places] == EPSILON) & (lg.arcs["ilabel"][places] != EPSILON)]
    offsets, rows = gather_rows(offsets_of(counts), lg.arcs["target"][places])
    places = np.repeat(places, np.diff(offsets))
    last, words = lg.arcs.take(places), closing.take(rows)
    return places, make_arcs(last["ilabel"], words["olabel"], last["cost"] + words["cost"], lg.num_states)


def _inserted(fst: Fst, sources: Ints, places: Ints, arcs: Records, finals: Floats) -> Fst:
    """Put arcs before those at `places`. At one place, they keep their order within a state."""
    order = np.argsort(sources, kind="stable")
    # As plain bytes, because NumPy copies records field by field.
    merged = np.insert(fst.arcs.view("V16"), places[order], arcs.take(order).view("V16")).view(arcs.dtype)
    offsets = np.append(fst.offsets, fst.num_arcs) + offsets_of(np.bincount(sources, minlength=len(finals)))
    return Fst(offsets, merged, finals)
