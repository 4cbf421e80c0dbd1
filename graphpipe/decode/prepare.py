"""From the builder's graphs to the search's network."""

from collections.abc import Sequence

import numpy as np

from graphpipe.compile.ctc.shapes import SHAPES, TopologyName
from graphpipe.grammar.hotwords.edges import edges_of, word_texts
from graphpipe.grammar.marks import MarkedGrammar
from graphpipe.grammar.reject import reject_labels
from graphpipe.grammar.slots.runtime import call_word
from graphpipe.lang.pieces import CONTINUES, OPENS
from graphpipe.lang.punctuation import Passed
from graphpipe.lang.speller import Speller
from graphpipe.types.arrays import Ints
from graphpipe.types.fst import EPSILON, Fst
from graphpipe.types.lexicon import Lexicon, Spellings
from graphpipe.types.tokens import Tokens

from .search.network import NO_CALL, Network, Vocabulary, build_network
from .search.state import NONE, Topology


def network_of_grammar(grammar: MarkedGrammar, runtime_slots: Sequence[str]) -> Network:
    lexicon = grammar.lexicon
    vocabulary = vocabulary_of(lexicon, grammar.spoken)
    for call, name in enumerate(runtime_slots):
        if (label := lexicon.words.ids.get(call_word(name))) is not None:
            vocabulary.calls[label], vocabulary.words[label], vocabulary.texts[label] = call, EPSILON, ""
    network = build_network(grammar.fst, vocabulary)
    return (
        network
        if grammar.backoff_state is None
        else network._replace(backoff_state=int(grammar.backoff_state))
    )


def network_of_lg(LG: Fst, grammar: MarkedGrammar, speller: Speller) -> Network:
    """For an LG that is more than L and G: each token becomes a word of its own."""
    lexicon = grammar.lexicon
    num_words, labels = len(lexicon.words), np.arange(1, len(speller.tokens.names) + 1)
    arcs = LG.arcs.copy()
    arcs["ilabel"][arcs["ilabel"] != EPSILON] += num_words - 1
    words = vocabulary_of(lexicon, grammar.spoken)
    for mark in lexicon.words.ids.keys() & grammar.marks:
        words.texts[lexicon.words.ids[mark]] = ""
    vocabulary = Vocabulary(
        Spellings.of(num_words - 1 + labels, labels[:, None].tolist()),
        words.texts + [""] * len(labels),
        np.pad(words.words, (0, len(labels))),
        np.full(num_words + len(labels), NO_CALL),
        np.zeros(num_words + len(labels), bool),
        np.ones(num_words + len(labels), bool),
    )
    return build_network(LG._replace(arcs=arcs), vocabulary)._replace(has_words=False)


def vocabulary_of(lexicon: Lexicon, spoken: Sequence[str]) -> Vocabulary:
    names = lexicon.words.names
    texts, words = [f" {text}" for text in (*spoken, *names[len(spoken) :])], np.arange(len(names))
    edges = None
    if lexicon.of_tokens:
        texts = word_texts(lexicon)
        edges = np.array(list(map(edges_of, texts)))
    pieces = [label for label, name in enumerate(names) if name.startswith((OPENS, CONTINUES))]
    for label in pieces:
        texts[label] = names[label].replace(OPENS, " ", 1).removeprefix(CONTINUES)
    for label in (EPSILON, lexicon.silence or EPSILON):
        texts[label], words[label] = "", EPSILON
    for label in reject_labels(lexicon.words):
        texts[label] = ""
    is_piece = np.zeros(len(names), bool)
    is_piece[pieces] = True
    return Vocabulary(
        lexicon.spellings, texts, words, np.full(len(names), NO_CALL), is_piece, is_piece, edges
    )


def topology_of(tokens: Tokens, lexicon: Lexicon, name: TopologyName, separators: str) -> Topology:
    """`separators` is the settled value of lang.separators."""
    shape, separator = SHAPES[name], tokens.separator_label
    passed = Passed.of(tokens, lexicon)
    return Topology(
        blank=tokens.blank,
        separator=separator - 1 if separator else NONE,
        separator_repeats=separators != "exact",
        may_end_open=separators == "between",
        tokens_repeat=shape.repeats,
        is_exact=shape.exact,
        labels=_frozen(tokens.label_of_column),
        marks=_frozen([label - 1 for label in passed.marks]),
        tags=_frozen([label - 1 for label in passed.tags]),
    )


def _frozen(numbers: list[int]) -> Ints:
    """Read-only, like the network."""
    return np.frombuffer(np.array(numbers, np.int32).tobytes(), np.int32)
