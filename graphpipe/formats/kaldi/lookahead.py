"""Finds the words of a lookahead graph: the pair HCLr.fst and Gr.fst of a small Vosk model."""

from pathlib import Path

import numpy as np

from graphpipe.errors import InputError
from graphpipe.formats.openfst.binary import read_binary_fst, read_header, read_lookahead_fst
from graphpipe.formats.symbol_table import Entry, read_entries, symbols_of
from graphpipe.types.fst import EPSILON
from graphpipe.types.symbols import EPSILON_NAME, Symbols

_REMEDY = "Keep HCLr.fst, Gr.fst and any words.txt together, as the model came."


def read_lookahead_words(hcl: Path, grammar: Path, table: Path | None) -> Symbols:
    """The names of the labels that HCLr outputs. All other ids are unused."""
    labels = set(np.flatnonzero(np.bincount(read_lookahead_fst(hcl).arcs["olabel"])).tolist()) - {EPSILON}
    entries, are_all = _input_names(grammar, table)
    # Words that HCLr lacks, such as <s> and </s>, may have been given one id between them.
    entries = [entry for entry in entries if entry[2] in labels]
    if not entries or (are_all and len({label for _, _, label in entries}) < len(labels)):
        cause = f"only {len(entries):,} of its {len(labels):,} words have a name in Gr.fst or words.txt."
        raise InputError(hcl, None, cause, _REMEDY)
    return symbols_of(table or grammar, [(None, EPSILON_NAME, EPSILON), *entries])


def _input_names(grammar: Path, table: Path | None) -> tuple[list[Entry], bool]:
    """The names of Gr's input labels, which are HCLr's outputs, and whether that is all of them."""
    header = read_header(grammar)
    inputs, outputs = header.tables
    if inputs:
        return inputs, True
    outputs = outputs or (read_entries(table) if table else None)
    if outputs is None:
        raise InputError(grammar, None, "it has no word table, and there is no words.txt beside it.", _REMEDY)
    if header.fst_type == "ngram":
        return outputs, True
    arcs = read_binary_fst(grammar).fst.arcs
    arcs = arcs[(arcs["ilabel"] != EPSILON) & (arcs["olabel"] != EPSILON)]
    if np.array_equal(arcs["ilabel"], arcs["olabel"]):
        return outputs, True
    # Kaldi's script renumbers only the inputs of a G, so its arcs alone tell which word is which.
    words, firsts = np.unique(arcs["olabel"], return_index=True)
    labels = dict(zip(words.tolist(), arcs["ilabel"][firsts].tolist(), strict=True))
    return [(line, name, labels[word]) for line, name, word in outputs if word in labels], False
