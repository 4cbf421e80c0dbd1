"""k2's graphs, as `torch.save(fsa.as_dict(), path)` writes them.

k2 has scores in place of costs, and one final state, the last, which is reached by arcs with label -1.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from graphpipe.errors import InputError
from graphpipe.kernels.jit import kernel
from graphpipe.parallel import ordered_map
from graphpipe.types.arrays import Ints, check_id_range, gather_rows, offsets_of
from graphpipe.types.fst import NOT_FINAL, Fst, FstStream, make_arcs

from .text import read_head
from .torch_file import ZIP_MAGIC, Ragged, TorchWriter, read_torch_dict

FINAL_LABEL = -1
SOURCE, TARGET, LABEL, SCORE = range(4)


def write_k2_fsa(
    file: BinaryIO,
    graph: FstStream,
    *,
    first_label: int = 1,
    aux_labels: bool = True,
    ragged: bool = False,
    outputs: Ragged | None = None,
    tokens: Callable[[Ints], Ints] | None = None,
) -> tuple[int, int]:
    """Write a graph, whose input label `first_label` becomes 0 in the file. Returns its states and arcs.

    With `outputs`, each output label stands for that row of words, and `aux_labels` is always ragged.
    `tokens` makes the attribute of that name from a block of k2's arcs.
    """
    words: list[Ints] = []
    started: list[Ints] = []

    def convert(numbered: tuple[int, Fst]) -> tuple[Ints, Ints, list[Ints]]:
        first_state, block = numbered
        size = block.num_arcs + np.count_nonzero(block.finals < NOT_FINAL)
        rows, row_words = np.empty((size, 4), np.int32), np.empty(size, np.int32)
        _to_rows(block, first_state, graph.num_states, first_label, rows, rows.view(np.float32), row_words)
        return rows, row_words, [tokens(rows)] if tokens else []

    def arc_blocks() -> Iterator[Ints]:
        """The file takes one tensor at a time, so the two small ones wait in memory."""
        for rows, row_words, row_tokens in ordered_map(convert, _with_first_states(graph)):
            words.append(row_words)
            started.extend(row_tokens)
            yield rows

    with TorchWriter(file) as writer:
        values = {"arcs": writer.tensor(arc_blocks(), columns=4)}
        num_arcs = sum(map(len, words))
        check_id_range(num_arcs, "arcs of a k2 graph")
        if aux_labels and (ragged or outputs):
            values["aux_labels"] = writer.ragged(_words_of(labels, outputs) for labels in words)
        elif aux_labels:
            values["aux_labels"] = writer.tensor(words)
        if tokens:
            values["tokens"] = writer.tensor(started)
        writer.finish(values)
    return graph.num_states + 1, num_arcs


def _with_first_states(graph: FstStream) -> Iterator[tuple[int, Fst]]:
    first_state = 0
    for block in graph.blocks():
        yield first_state, block
        first_state += block.num_states


def _words_of(labels: Ints, outputs: Ragged | None) -> Ragged:
    if not outputs:
        return Ragged(offsets_of(labels > 0), labels[labels > 0])
    offsets, items = gather_rows(outputs.offsets, labels.clip(0))
    return Ragged(offsets, outputs.values[items])


@kernel
def _to_rows(
    block: Fst, first_state: int, final_state: int, first_label: int, rows: Ints, scores: Ints, words: Ints
) -> None:
    row = 0
    for state in range(len(block.finals)):
        for index in range(block.offsets[state], block.offsets[state + 1]):
            arc = block.arcs[index]
            rows[row, SOURCE], rows[row, TARGET] = first_state + state, arc.target
            rows[row, LABEL], scores[row, SCORE] = arc.ilabel - first_label, 0 - arc.cost
            words[row] = arc.olabel
            row += 1
        if block.finals[state] < NOT_FINAL:
            rows[row, SOURCE], rows[row, TARGET] = first_state + state, final_state
            rows[row, LABEL], scores[row, SCORE] = FINAL_LABEL, 0 - block.finals[state]
            words[row] = FINAL_LABEL
            row += 1


def is_torch_file(path: Path) -> bool:
    return path.suffix == ".pt" or read_head(path, len(ZIP_MAGIC)) == ZIP_MAGIC


def read_k2_fsa(path: Path) -> Fst:
    """Labels stay as they are in the file. A graph without `aux_labels` outputs its input."""
    saved = read_torch_dict(path)
    rows = _arc_rows(path, saved.get("arcs"))
    sources, targets, labels = rows[:, SOURCE], rows[:, TARGET], rows[:, LABEL]
    words = _one_word_an_arc(path, saved.get("aux_labels", labels), len(rows))
    costs = 0 - rows.view(np.float32)[:, SCORE]
    is_final = labels == FINAL_LABEL
    states, kept = rows[:, :LABEL], ~is_final
    _require(path, states.min() >= 0 and states.max() <= 2 * len(rows), "its states are out of range")
    _require(path, min(labels[kept].min(initial=0), words[kept].min(initial=0)) >= 0, "a label is negative")
    _require(path, words[is_final].max(initial=0) <= 0, "a final arc has a word")
    finals = np.full(states.max() + 1, NOT_FINAL)
    with np.errstate(invalid="ignore"):
        np.minimum.at(finals, sources[is_final], costs[is_final])
    return Fst.from_arcs(sources[kept], make_arcs(labels, words, costs, targets)[kept], finals)


def _arc_rows(path: Path, arcs: Any) -> Ints:
    _require(path, isinstance(arcs, np.ndarray) and arcs.dtype == np.int32 and arcs.size, "it has no arcs")
    if arcs.ndim == 1:
        # A list of graphs: their number, a zero, two tables of offsets, and then the arcs.
        _require(path, arcs[0] == 1, "it holds a list of several graphs")
        _require(path, len(arcs) > 6 and (len(arcs) - 6) % 4 == 0, "its arcs are cut short")
        arcs = arcs[6:].reshape(-1, 4)
    _require(path, arcs.shape[1:] == (4,), "its arcs do not have four columns")
    return arcs


def _one_word_an_arc(path: Path, words: Any, num_arcs: int) -> Ints:
    if isinstance(words, Ragged):
        offsets, values = words
        _require(path, offsets.shape == (num_arcs + 1,) and values.ndim == 1, "its aux_labels do not fit")
        sizes = np.diff(offsets)
        _require(
            path, np.isin(sizes, (0, 1)).all() and sizes.sum() == len(values), "an arc has several words"
        )
        words = np.zeros(num_arcs, values.dtype)
        words[sizes == 1] = values
    fits = isinstance(words, np.ndarray) and words.dtype == np.int32 and words.shape == (num_arcs,)
    _require(path, fits, "its aux_labels do not fit")
    return words


def _require(path: Path, holds: Any, otherwise: str) -> None:
    if not holds:
        remedy = "Give an L or a G, as saved by torch.save(fsa.as_dict(), path)."
        raise InputError(path, None, f"this k2 graph cannot be used: {otherwise}.", remedy)
