"""Reads a slot's file, in any of its formats, as a graph over words."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from graphpipe.errors import ConfigError, InputError
from graphpipe.formats.arpa.read import read_arpa
from graphpipe.formats.entries import Entries
from graphpipe.formats.jsgf.read import looks_like_jsgf, read_jsgf
from graphpipe.formats.openfst import looks_like_fst, read_word_graph
from graphpipe.formats.openfst.user_file import is_binary_fst
from graphpipe.formats.phrases import PhraseList, read_phrases
from graphpipe.formats.srgs import looks_like_srgs
from graphpipe.formats.text import read_head
from graphpipe.fst.connect import connect
from graphpipe.lm.from_ngrams import ngrams_to_fst
from graphpipe.notes import collect_notes, detail, warn
from graphpipe.types.fst import Fst, WordGraph, make_arcs
from graphpipe.types.symbols import EPSILON_NAME, SENTENCE_END, SENTENCE_START, Symbols

from .lists import phrase_chains
from .options import Format, SlotOptions, key_of
from .runtime import RuntimeSlot, call_word
from .tags import WHOLE_LANGUAGE

_ARPA_HEADER = re.compile(rb"(?:^|[\r\n])(?:\xef\xbb\xbf)?[ \t]*\\data\\[ \t]*[\r\n]|^mmap lm ")
_FORMAT_OF_OPTION = {
    "counts": ["phrases"],
    "words": ["openfst"],
    "acceptor": ["openfst"],
    "rule": ["jsgf", "srgs"],
}


@dataclass(frozen=True)
class Source:
    """A slot's grammar as it was written. The graph is connected."""

    name: str
    options: SlotOptions
    format: Format
    graph: WordGraph
    phrases: PhraseList | None = None  # in a list, phrase word w has the label w + 1


def format_of(options: SlotOptions) -> Format:
    if options.format or options.columns or not options.file:
        return options.format or "phrases"
    if looks_like_srgs(options.file):
        return "srgs"
    if looks_like_jsgf(options.file):
        return "jsgf"
    if _ARPA_HEADER.search(read_head(options.file)):
        return "arpa"
    return "openfst" if looks_like_fst(options.file) else "phrases"


def read_source(name: str, options: SlotOptions, is_tag: Callable[[str], bool], written: bool) -> Source:
    """Without `written`, only an OpenFst file keeps outputs of its own."""
    if options.runtime:
        call = Fst.from_arcs([0], make_arcs(1, 1, 0, 1), [np.inf, 0])
        return Source(name, options, "phrases", WordGraph(call, Symbols((EPSILON_NAME, call_word(name)))))
    path, key, format = options.path, key_of(name), format_of(options)
    for option, owners in _FORMAT_OF_OPTION.items():
        if format not in owners and getattr(options, option) is not None:
            raise ConfigError(
                f"{key}.{option} is for the format {owners[0]}, but {path} is read as {format}.",
                f"Remove that option, or set {key}.format={owners[0]}.",
            )
    if options.columns and format != "phrases":
        raise ConfigError(f"{key}.columns is for lists, not for {format}.", f"Remove it, or {key}.format.")
    match format:
        case "phrases":
            phrases = read_slot_phrases(name, options)
            if written:
                _refuse_rewritten_tags(path, phrases, is_tag)
            return Source(name, options, format, _phrase_graph(path, phrases, written), phrases)
        case "jsgf" | "srgs":
            graph = read_jsgf(
                path, options.rule, f"{key}.rule", is_tag, written, joins_public=name == WHOLE_LANGUAGE
            )
        case "arpa":
            graph = _arpa_graph(name, path)
        case "openfst":
            graph = _openfst_graph(options, key)
    return Source(name, options, format, graph)


def read_slot_phrases(name: str, options: SlotOptions) -> PhraseList:
    return read_phrases(options.path, options.counts, f"{key_of(name)}.counts", options.columns)


def runtime_slot(name: str, options: SlotOptions) -> RuntimeSlot:
    if (format := format_of(options)) != "phrases":
        raise ConfigError(
            f"The run-time slot {name} takes a list of phrases, but its file is read as {format}.",
            "Make that grammar a slot of its own, or put the run-time slot's tag inside it.",
        )
    fixed = Entries.of(read_slot_phrases(name, options)) if options.file else Entries()
    return RuntimeSlot(name, fixed, options.normalize is not False, options.match_case)


def _refuse_rewritten_tags(path: Path, phrases: PhraseList, is_tag: Callable[[str], bool]) -> None:
    tags = set(filter(is_tag, phrases.words.names))
    for row, form in enumerate(phrases.written if tags else ()):
        if form and not tags.isdisjoint(phrases.text_of(row).split(" ")):
            raise InputError(
                path,
                int(phrases.lines[row]),
                "a phrase with a slot's tag cannot have a written form.",
                "Leave that cell empty, or use JSGF, where the words around the tag can have one.",
            )


def _phrase_graph(path: Path, phrases: PhraseList, written: bool) -> WordGraph:
    counts = np.nan_to_num(phrases.weights, nan=1.0)
    if np.any(counts < 0):
        line, count = int(phrases.lines[counts.argmin()]), counts.min()
        remedy = "A phrase takes a count or a probability, not a logarithm."
        raise InputError(path, line, f"the count {count:g} is negative.", remedy)
    if not counts.any():
        cause = "every count is 0." if len(phrases) else "there is no phrase in this list."
        raise InputError(path, None, cause, "A slot needs at least one phrase.")
    chains = phrase_chains(phrases, written)
    return WordGraph(connect(chains.fst), chains.words)


def _arpa_graph(name: str, path: Path) -> WordGraph:
    # Under their own topic, the reader's notes would pass for the main LM's.
    with collect_notes() as notes:
        model = read_arpa(path)
    for one in notes:
        (warn if one.kind == "attention" else detail)("slots", f"{name}: {one.text}")
    names = (word for word in model.words.names if word not in (SENTENCE_START, SENTENCE_END))
    words = Symbols((EPSILON_NAME,)).extended(names)
    fst = connect(ngrams_to_fst(model, words))
    if not fst.num_states:
        raise InputError(path, None, "no sentence can end in this LM.", "Give </s> a probability.")
    return WordGraph(fst, words)


def _openfst_graph(options: SlotOptions, key: str) -> WordGraph:
    try:
        return read_word_graph(options.path, options.words, f"{key}.words", options.acceptor)
    except InputError as error:
        if options.format or options.words or is_binary_fst(options.path):
            raise
        hint = f"\nIt begins like OpenFst. If it is a list of phrases, set {key}.format=phrases."
        raise InputError(error.path, error.line, error.cause, error.remedy + hint) from error
