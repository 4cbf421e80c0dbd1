"""A user's FST, in whichever form it was saved, checked and given names for its labels."""

import re
from itertools import islice
from pathlib import Path

import numpy as np

from graphpipe.errors import InputError
from graphpipe.formats.k2 import is_torch_file, read_k2_fsa
from graphpipe.formats.symbol_table import read_symbol_table, unused_name
from graphpipe.formats.text import read_head, read_rows
from graphpipe.fst.connect import connect
from graphpipe.notes import examples, warn
from graphpipe.types.arrays import Flags, Ints
from graphpipe.types.fst import EPSILON, Fst, WordGraph
from graphpipe.types.symbols import EPSILON_NAME, MISSING, RESERVED_SYMBOL, Symbols
from graphpipe.units import counted

from .binary import LabelledFst, read_binary_fst
from .layout import MAGIC
from .text import read_text_fst

_EPSILON_NAMES = (EPSILON_NAME, "<epsilon>")
_NOT_A_WORD = re.compile("|".join([RESERVED_SYMBOL.pattern, *_EPSILON_NAMES]))
_ARC_LINE = re.compile(r"[0-9]+ [0-9]+( [^ ]+){1,3}")
_FINAL_LINE = re.compile(r"[0-9]+( [^ ]+)?")
_LINES_LOOKED_AT = 5


def is_binary_fst(path: Path) -> bool:
    return read_head(path, len(MAGIC)) == MAGIC


def looks_like_fst(path: Path) -> bool:
    """Whether the file is a binary FST, or its first five lines are arcs and final states, one an arc."""
    if is_binary_fst(path) or is_torch_file(path):
        return True
    lines = [" ".join(fields) for _, fields in islice(read_rows(path), _LINES_LOOKED_AT)]
    others = [line for line in lines if not _ARC_LINE.fullmatch(line)]
    return len(others) < len(lines) and all(map(_FINAL_LINE.fullmatch, others))


def read_labelled_fst(path: Path, acceptor: bool | None = None) -> LabelledFst:
    """Read text, binary or k2's form, and keep what lies on a path from the start to a final state."""
    if is_torch_file(path):
        graph = LabelledFst(read_k2_fsa(path), None, None)
    else:
        graph = read_binary_fst(path) if is_binary_fst(path) else read_text_fst(path, acceptor)
    return graph._replace(fst=_useful_part(path, graph.fst))


def _useful_part(path: Path, fst: Fst) -> Fst:
    if not (np.all(fst.arcs["cost"] > -np.inf) and np.all(fst.finals > -np.inf)):
        raise InputError(path, None, "a cost in this FST is NaN or -Infinity.", "Make the FST again.")
    if not np.isfinite(fst.finals).any():
        remedy = "In text, a final state is a line with just the state's number."
        raise InputError(path, None, "this FST has no final state.", remedy)
    fst = connect(fst)
    if not fst.num_states:
        remedy = "In text, the start is the state that the first line begins with."
        raise InputError(path, None, "no path leads from this FST's start to a final state.", remedy)
    return fst


def read_word_graph(
    path: Path, words: Path | None, words_key: str, acceptor: bool | None = None
) -> WordGraph:
    """Read a graph with words on both sides. It may have any shape, cycles of epsilons too.

    `words` is its symbol table, which users name under the config key `words_key`. Ids are kept, so there
    may be words that no arc has. `#0` and the like, `<s>` and `</s>` become epsilon. `acceptor` says
    whether the arcs of a text file have one label or two; by default the file decides.
    """
    fst, inputs, outputs = read_labelled_fst(path, acceptor)
    symbols = read_symbol_table(words) if words else outputs or inputs
    if symbols is None:
        raise InputError(
            path, None, "the labels of this FST are numbers.", f"Name its symbol table with {words_key}=FILE."
        )
    if not words and inputs and outputs:
        symbols = outputs.extended(inputs.names[1:])
    is_word = word_flags(symbols)
    reserved = np.zeros(fst.num_arcs, np.int32)
    for side, own_names in (("ilabel", inputs), ("olabel", outputs)):
        labels = labels_in(symbols, path, fst.arcs[side], own_names, words_key)
        fst.arcs[side] = labels * is_word[labels]
        reserved = np.maximum(reserved, labels * ~is_word[labels])
    if count := int(np.count_nonzero(reserved)):
        shown = examples([symbols.names[label] for label in np.flatnonzero(np.bincount(reserved)) if label])
        warn(
            "words", f"reserved symbols read as epsilon, on {counted(count, 'arc')}: {shown}", reserved=count
        )
    return WordGraph(fst, word_table(symbols))


def word_flags(symbols: Symbols) -> Flags:
    """For each id, whether it is a word: not epsilon, a disambiguation symbol or an end of the sentence."""
    return np.array([False, *(not _NOT_A_WORD.fullmatch(name) for name in symbols.names[1:])])


def word_table(symbols: Symbols) -> Symbols:
    """Every id stays, that of `#0` too: a recipe finds the back-off arcs of its own G by it."""
    return Symbols((EPSILON_NAME, *symbols.names[1:]))


def labels_in(table: Symbols, path: Path, labels: Ints, own_names: Symbols | None, table_key: str) -> Ints:
    """One side's labels as ids of `table`. They are matched by name if the file names them, else by id."""
    names = (own_names or table).names
    remedy = f"Set {table_key} to the symbol table that the FST was made with."
    if labels.max(initial=EPSILON) >= len(names):
        raise InputError(path, None, f"the label {labels.max()} is not in the symbol table.", remedy)
    used = np.flatnonzero(np.bincount(labels)).tolist()
    ids = table.lookup(names)
    ids[[EPSILON, *(label for label in used if names[label] in _EPSILON_NAMES)]] = EPSILON
    absent = [names[label] for label in used if ids[label] == MISSING]
    absent += [str(label) for label in used if label and names[label] == unused_name(label)]
    if absent:
        raise InputError(path, None, f"these labels are not in the symbol table: {examples(absent)}.", remedy)
    return ids[labels]
