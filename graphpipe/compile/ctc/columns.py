"""Lets other columns of the model take a label's arcs: a token's duplicates, and what passes as a blank."""

from collections.abc import Iterator, Sequence

import numpy as np

from graphpipe.lang.punctuation import Passed
from graphpipe.notes import detail, examples, warn
from graphpipe.types.arrays import Ints, Records, gather_rows, offsets_of
from graphpipe.types.fst import Fst, FstStream, make_arcs
from graphpipe.types.tokens import Tokens

# Each label that passes takes an arc in nearly every state.
MAX_ARCS_FOR_TAGS = 10_000_000
MAX_ARCS_FOR_MARKS = 200_000_000


def with_duplicates(lg: Fst, tokens: Tokens) -> Fst:
    """Each arc once for every column that its token has. Sorted by input label, if `lg` is."""
    if len(tokens.labels) == len(tokens.names) - 1:
        return lg
    read_as = np.append(0, tokens.label_of_column)
    offsets, items = gather_rows(offsets_of(np.bincount(read_as)), lg.arcs["ilabel"])
    arcs = np.repeat(lg.arcs, np.diff(offsets))
    arcs["ilabel"] = np.argsort(read_as, kind="stable")[items]
    return Fst(offsets[lg.offsets], arcs, lg.finals).sorted_by("ilabel")


def passing_blanks(tlg: FstStream, tokens: Tokens, passed: Passed) -> FstStream:
    """Each blank arc once more for each of these labels."""
    if not passed.labels:
        return tlg
    anywhere, only_at_start = _places_of(passed, tlg.num_states, tokens)

    def blocks() -> Iterator[Fst]:
        for index, block in enumerate(tlg.blocks()):
            places = np.flatnonzero(block.arcs["ilabel"] == tokens.blank_label)
            at_start = places[places < block.offsets[1]] if index == 0 else places[:0]
            copies = [_copies(block, places, anywhere), _copies(block, at_start, only_at_start)]
            sources, arcs = map(np.concatenate, zip(*copies, strict=True))
            yield block.with_arcs(sources, arcs, block.finals).sorted_by("ilabel")

    return FstStream(tlg.num_states, blocks)


def with_loops(lg: Fst, tokens: Tokens, passed: Passed) -> Fst:
    """The same for a transducer's graph, which has no blanks."""
    if not passed.labels:
        return lg
    anywhere, only_at_start = _places_of(passed, lg.num_states, tokens)
    states = np.append(np.repeat(np.arange(lg.num_states), len(anywhere)), np.zeros(len(only_at_start), int))
    labels = np.append(np.tile(anywhere, lg.num_states), only_at_start)
    return lg.with_arcs(states, make_arcs(labels, 0, 0, states), lg.finals).sorted_by("ilabel")


def _places_of(passed: Passed, num_states: int, tokens: Tokens) -> tuple[list[int], list[int]]:
    """The labels that pass in every state, and those that pass only at the start."""
    anywhere: list[int] = []
    for (kind, labels), limit in zip(
        passed._asdict().items(), (MAX_ARCS_FOR_MARKS, MAX_ARCS_FOR_TAGS), strict=True
    ):
        names = examples([tokens.names[label - 1] for label in labels])
        if num_states * len(labels) > limit:
            text = f"{len(labels):,} {kind} pass only before the first word, to keep the graph small: {names}"
            warn(kind, f"{text}; with target=python they pass anywhere")
        elif labels:
            detail(kind, f"{len(labels):,} pass like blanks: {names}")
            anywhere += labels
    return anywhere, [label for label in passed.labels if label not in anywhere]


def _copies(fst: Fst, places: Ints, labels: Sequence[int]) -> tuple[Ints, Records]:
    """The sources and the arcs at these places, once with each of the labels."""
    repeated = np.repeat(places, len(labels))
    arcs = fst.arcs.take(repeated)
    arcs["ilabel"] = np.tile(labels, len(places))
    return fst.sources()[repeated], arcs
