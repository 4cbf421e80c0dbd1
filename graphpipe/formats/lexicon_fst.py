"""Reads a lexicon transducer L, in k2's form or OpenFst's, back into spellings."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphpipe.errors import InputError
from graphpipe.types.arrays import Ints, gather_rows, offsets_of, row_of_items
from graphpipe.types.fst import EPSILON, Fst
from graphpipe.types.lexicon import Lexicon, Spellings
from graphpipe.types.symbols import EPSILON_NAME, Symbols
from graphpipe.types.tokens import Tokens, is_disambiguation

from .openfst import read_labelled_fst
from .openfst.user_file import labels_in, word_flags, word_table
from .symbol_table import read_symbol_table

MAX_WORD_ARCS = 1000
# In a lexicon few paths share an arc, so all paths together are not much longer than the graph.
_MAX_ARC_USES = 32
_TOLERANCE = 1e-3


class LexiconFst(NamedTuple):
    lexicon: Lexicon
    silence: tuple[int, float] | None  # the label and probability of an optional token around words


class _Paths(NamedTuple):
    """Path i outputs `word_counts[i]` words, and is spelled as spelling i."""

    spellings: Spellings
    word_counts: Ints


def read_lexicon_fst(path: Path, tokens: Tokens, words: Path | None) -> LexiconFst:
    """`words` is L's symbol table."""
    fst, inputs, outputs = read_labelled_fst(path)
    symbols = read_symbol_table(words) if words else outputs
    if symbols is None:
        cause = "the words of this lexicon are numbers."
        raise InputError(path, None, cause, "Name its words.txt with lm.words=FILE.")
    fst.arcs["olabel"] = labels_in(symbols, path, fst.arcs["olabel"], outputs, "lm.words")
    if np.array_equal(fst.arcs["ilabel"], fst.arcs["olabel"]) and not inputs:
        raise _other_shape(path, "an acceptor, with no words beside its tokens")
    final_states = np.flatnonzero(np.isfinite(fst.finals))
    if len(final_states) != 1:
        raise _other_shape(path, f"a graph with {len(final_states):,} final states")
    loop = int(final_states[0])

    is_word = word_flags(symbols)[fst.arcs["olabel"]]
    is_backoff_loop = ~is_word & (fst.arcs["olabel"] != EPSILON) & (fst.arcs["target"] == fst.sources())
    fst.arcs["olabel"] *= is_word
    fst.arcs["ilabel"] = (
        _named_tokens(path, fst.arcs["ilabel"], inputs, tokens)
        if inputs
        else _numbered_tokens(path, fst.arcs["ilabel"], fst.arcs["ilabel"][is_backoff_loop], tokens)
    )
    fst = fst.keeping_arcs(~is_backoff_loop)

    spellings, word_counts = _paths_to_loop(path, fst, loop, loop, tokens)
    if not len(word_counts) or np.any(word_counts != 1):
        raise _other_shape(path, "a loop whose rounds do not each output one word")
    silence = None
    if loop != 0:
        silence = _opening_silence(path, _paths_to_loop(path, fst, 0, loop, tokens))
        spellings = _without_silence(path, spellings, *silence)
    if np.any(np.diff(spellings.offsets) == 0) or np.any(spellings.labels == tokens.blank_label):
        raise _other_tokens(path, "a word is spelled with the blank, or with no token")
    return LexiconFst(Lexicon(word_table(symbols), spellings), silence)


def _other_shape(path: Path, shape: str) -> InputError:
    return InputError(
        path,
        None,
        f"this L has a shape that cannot be read back into spellings: {shape}.",
        "A plain loop of words is read, with or without optional silence. Give lexicon.txt instead.",
    )


def _other_tokens(path: Path, sign: str) -> InputError:
    remedy = "Set lang.tokens to the tokens.txt that it was made with."
    return InputError(path, None, f"this L does not fit the token file: {sign}.", remedy)


def _named_tokens(path: Path, labels: Ints, names: Symbols, tokens: Tokens) -> Ints:
    """Labels as column + 1. Disambiguation symbols come after the last column."""
    marks = [name for name in names.names if is_disambiguation(name)]
    # The stand-in keeps every token in its place, even one that is called <eps>.
    table = Symbols((f" {EPSILON_NAME}", *tokens.names)).extended(marks)
    return labels_in(table, path, labels, names, "lang.tokens")


def _numbered_tokens(path: Path, labels: Ints, backoff_labels: Ints, tokens: Tokens) -> Ints:
    """Like `_named_tokens`. `#0` follows the last token, so where L has it, it shows how L counts."""
    first_id = tokens.first_id
    if len(backoff_labels):
        first_id = int(backoff_labels[0]) - len(tokens.names)
        if first_id not in (0, 1):
            raise _other_tokens(path, f"its #0 is {backoff_labels[0]}, after {len(tokens.names)} tokens")
    return np.where(labels == EPSILON, EPSILON, labels + (1 - first_id))


def _paths_to_loop(path: Path, fst: Fst, start: int, loop: int, tokens: Tokens) -> _Paths:
    """Every way from `start` to the next visit of `loop`, in the order of their first arcs."""
    open_paths, states = np.zeros((1, 0), np.int64), np.array([start])
    finished, budget = [], _MAX_ARC_USES * fst.num_arcs
    while len(states):
        branches = fst.offsets[states + 1] - fst.offsets[states]
        budget -= branches.sum()
        if budget < 0 or open_paths.shape[1] == MAX_WORD_ARCS:
            raise _other_shape(path, "a graph with cycles or many branches inside a word")
        arcs = gather_rows(fst.offsets, states)[1]
        open_paths = np.column_stack([np.repeat(open_paths, branches, axis=0), arcs])
        states = fst.arcs["target"][arcs]
        finished.append(open_paths[states == loop])
        open_paths, states = open_paths[states != loop], states[states != loop]

    offsets = offsets_of(np.concatenate([np.full(len(paths), paths.shape[1]) for paths in finished]))
    indices = np.concatenate([paths.ravel() for paths in finished])
    offsets, items = gather_rows(offsets, np.argsort(indices[offsets[:-1]], kind="stable"))
    steps, owners = fst.arcs.take(indices[items]), row_of_items(offsets)

    def total(values: NDArray[Any]) -> NDArray[Any]:
        return np.bincount(owners, values, len(offsets) - 1)

    is_mark = steps["ilabel"] > len(tokens.names)
    # At most one symbol disambiguates a word, and another its silence. More must be unknown tokens.
    if np.any(total(is_mark) > 1 + (start == loop != 0)) or np.any(is_mark & (steps["olabel"] != EPSILON)):
        raise _other_tokens(path, f"it spells with more than the {len(tokens.names)} tokens there")
    is_token = (steps["ilabel"] != EPSILON) & ~is_mark
    spellings = Spellings(
        total(steps["olabel"]).astype(np.int32),
        offsets_of(is_token)[offsets],
        steps["ilabel"][is_token],
        total(steps["cost"]).astype(np.float32),
    )
    return _Paths(spellings, total(steps["olabel"] != EPSILON))


def _opening_silence(path: Path, openings: _Paths) -> tuple[int, float]:
    spellings = openings.spellings
    sizes, chances = np.diff(spellings.offsets), np.exp(-spellings.cost.astype(float))
    if sorted(sizes) != [0, 1] or openings.word_counts.any() or abs(chances.sum() - 1) > _TOLERANCE:
        raise _other_shape(path, "a start that is not a choice between silence and none")
    return int(spellings.labels[0]), float(chances[sizes.argmax()])


def _without_silence(path: Path, rounds: Spellings, label: int, probability: float) -> Spellings:
    """Each spelling must be there twice: alone, and followed by silence at the same odds as at the start.

    Kaldi's make_lexicon_fst.pl puts no silence after a spelling that ends in it, as that of `!SIL` does.
    """
    labels, offsets, costs = rounds.labels.tolist(), rounds.offsets.tolist(), rounds.cost.tolist()
    keys = [(word, *labels[offsets[row] : offsets[row + 1]]) for row, word in enumerate(rounds.word.tolist())]
    odds = math.log((1 - probability) / probability)
    awaited: dict[tuple[int, ...], list[float]] = {}
    plain = []
    for row in sorted(range(len(keys)), key=lambda row: (len(keys[row]), costs[row])):
        if not awaited.get(keys[row]):
            plain.append(row)
            awaited.setdefault((*keys[row], label), []).append(costs[row] + odds)
        elif abs(awaited[keys[row]].pop(0) - costs[row]) > _TOLERANCE:
            raise _other_shape(path, "silence whose probability depends on the word")
    unfollowed = {key[:-1] for key, missing in awaited.items() if missing}
    if any(key[1:][-1:] != (label,) for key in unfollowed):
        raise _other_shape(path, "silence that may follow only some words")
    plain.sort()
    spellings, is_followed = (
        rounds.take(np.array(plain)),
        np.array([keys[row] not in unfollowed for row in plain]),
    )
    costs_alone = spellings.cost + is_followed * np.float32(math.log(1 - probability))
    return spellings._replace(cost=np.where(abs(costs_alone) < 1e-5, np.float32(0), costs_alone))
