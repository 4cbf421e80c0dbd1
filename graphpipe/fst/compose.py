"""Composition and complement, for graphs of a grammar's size whose arcs all have input."""

import numpy as np

from graphpipe.types.arrays import gather_rows, row_of_items
from graphpipe.types.fst import NOT_FINAL, Fst, make_arcs

from .connect import connect


def composed(first: Fst, second: Fst) -> Fst:
    """The result is connected. No arc of `first` may lack an output, nor any of `second` an input."""
    second = second.sorted_by("ilabel")
    keys = second.sources().astype(np.int64) << 32 | second.arcs["ilabel"]
    numbers, done, sources, blocks = {(0, 0): 0}, 0, [], []
    while done < len(numbers):
        left, right = np.array(list(numbers)[done:]).T
        offsets, places = gather_rows(first.offsets, left)
        rows = row_of_items(offsets)
        wanted = right[rows] << 32 | first.arcs["olabel"][places]
        spans = np.column_stack([keys.searchsorted(wanted), keys.searchsorted(wanted, "right")]).ravel()
        offsets, matches = gather_rows(spans, np.arange(0, len(spans), 2))
        matched = row_of_items(offsets)
        read, written = first.arcs[places[matched]], second.arcs[matches]
        sources.append(done + rows[matched])
        done = len(numbers)
        pairs = zip(read["target"].tolist(), written["target"].tolist(), strict=True)
        targets = [numbers.setdefault(pair, len(numbers)) for pair in pairs]
        blocks.append(make_arcs(read["ilabel"], written["olabel"], read["cost"] + written["cost"], targets))
    left, right = np.array(list(numbers)).T
    finals = first.finals[left] + second.finals[right]
    return connect(Fst.from_arcs(np.concatenate(sources), np.concatenate(blocks), finals))


def complement(acceptor: Fst, num_labels: int) -> Fst:
    """The strings that a deterministic acceptor without epsilons lacks, at no cost."""
    sink, labels = acceptor.num_states, np.arange(1, num_labels)
    targets = np.full((sink + 1, len(labels)), sink)
    targets[acceptor.sources(), acceptor.arcs["ilabel"] - 1] = acceptor.arcs["target"]
    finals = np.append(np.where(acceptor.finals < NOT_FINAL, NOT_FINAL, 0), 0).astype(np.float32)
    return Fst(np.arange(sink + 2) * len(labels), make_arcs(labels, labels, 0, targets), finals)
