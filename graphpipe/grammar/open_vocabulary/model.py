"""The spelling model: a token n-gram of the lexicon, as a graph that writes one word."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from graphpipe.lang.pieces import CONTINUES, OPENS
from graphpipe.lm.corpus import UNKNOWN, Corpus
from graphpipe.lm.from_ngrams import START_STATE, UNIGRAM_STATE, ngrams_to_fst
from graphpipe.lm.kneser_ney import estimate
from graphpipe.notes import collect_notes
from graphpipe.types.arrays import Ints, Records, row_of_items
from graphpipe.types.artifact import artifact
from graphpipe.types.fst import EPSILON, NOT_FINAL, Fst, make_arcs
from graphpipe.types.lexicon import Lexicon, Spellings
from graphpipe.types.symbols import EPSILON_NAME, Symbols
from graphpipe.types.tokens import CONTINUATION, Tokens

from .alphabet import Alphabet, written_spellings

# An alphabet of up to this many tokens is one of letters. Larger tokens say more, and are seen less often.
MAX_LETTERS = 200
LETTER_ORDER, PIECE_ORDER = 7, 3


@artifact
@dataclass(frozen=True)
class SpellingModel:
    """`fst` reads and writes the words of `pieces`. Its last state is the only final one, and has no arcs.

    No arc enters the start state and no epsilon leaves it. Every path writes at least one character.
    """

    fst: Fst
    pieces: Lexicon
    order: int


def estimate_spelling_model(tokens: Tokens, lexicon: Lexicon, order: int | None) -> SpellingModel:
    """All words count alike: unknown words are like the many rare words, not like the few common ones."""
    alphabet = Alphabet.of(tokens)
    spellings, case = written_spellings(lexicon, alphabet)
    labels = np.flatnonzero(alphabet.may_open | alphabet.may_continue)
    usual_order = LETTER_ORDER if len(labels) <= MAX_LETTERS else PIECE_ORDER
    # The estimator's and the graph's remarks would read as if they were about the user's LM.
    with collect_notes():
        ngrams = estimate(_corpus(spellings, labels), order or usual_order)
        graph = ngrams_to_fst(ngrams, Symbols(tuple(map(str, range(len(alphabet.texts))))))
    graph = _with_unseen_tokens(graph, labels, float(ngrams.trie.cost[UNKNOWN + 1]))
    one_word = _one_word(graph, alphabet, tokens)
    return SpellingModel(*_name_pieces(one_word, alphabet, tokens, case), ngrams.order)


def _corpus(spellings: Spellings, labels: Ints) -> Corpus:
    """Each spelling is a sentence, whose words are named by their labels."""
    is_piece = np.isin(spellings.labels, labels)
    sentence = row_of_items(spellings.offsets)[is_piece]
    words = np.searchsorted(labels, spellings.labels[is_piece])
    return Corpus.of_sentences(list(map(str, labels.tolist())), sentence, words)


def _with_unseen_tokens(graph: Fst, labels: Ints, cost: float) -> Fst:
    """The tokens that no word of the lexicon uses share the probability that the estimator kept for them."""
    unseen = np.setdiff1d(labels, graph.arcs_of(UNIGRAM_STATE)["ilabel"])
    arcs = make_arcs(unseen, unseen, cost + np.log(max(len(unseen), 1)), UNIGRAM_STATE)
    return graph.with_arcs(np.full(len(unseen), UNIGRAM_STATE), arcs, graph.finals)


def _one_word(graph: Fst, alphabet: Alphabet, tokens: Tokens) -> Fst:
    """Keep the paths that are one whole word, and lead them to a common end."""
    after_bare_mark, end = graph.num_states, graph.num_states + 1
    first = _arcs_with_backoff(graph, START_STATE)
    first = first[alphabet.may_open[first["ilabel"]]]
    sources, arcs = graph.sources(), graph.arcs
    is_inner = (sources != START_STATE) & (
        (arcs["ilabel"] == EPSILON) | alphabet.may_continue[arcs["ilabel"]]
    )
    parts = [(np.full(len(first), START_STATE), first), (sources[is_inner], arcs[is_inner])]

    # A mark that opens a word and writes nothing must be followed by a piece.
    for index in np.flatnonzero([not alphabet.texts[label] for label in first["ilabel"]]):
        second = _arcs_with_backoff(graph, first["target"][index])
        second = second[alphabet.may_continue[second["ilabel"]]]
        parts.append((np.full(len(second), after_bare_mark), second))
        first["target"][index] = after_bare_mark
    if tokens.boundary != CONTINUATION:
        ending = np.setdiff1d(np.flatnonzero(np.isfinite(graph.finals)), START_STATE)
        label = tokens.separator_label or EPSILON
        parts.append((ending, make_arcs(label, label, graph.finals[ending], end)))

    sources, arcs = (np.concatenate(column) for column in zip(*parts, strict=True))
    arcs["target"][alphabet.closes[arcs["ilabel"]]] = end
    return Fst.from_arcs(sources, arcs, [*np.full(end, NOT_FINAL), 0])


def _arcs_with_backoff(graph: Fst, state: int) -> Records:
    """One arc for each token: that of the first state with one, on the way down the back-offs."""
    arcs = graph.arcs_of(state).copy()
    if arcs["ilabel"][0] != EPSILON:
        return arcs
    shorter = _arcs_with_backoff(graph, arcs["target"][0])
    shorter["cost"] += arcs["cost"][0]
    return np.concatenate([arcs[1:], shorter[~np.isin(shorter["ilabel"], arcs["ilabel"])]])


def _name_pieces(
    fst: Fst, alphabet: Alphabet, tokens: Tokens, case: Callable[[str], str]
) -> tuple[Fst, Lexicon]:
    """Turn the token labels into words of one token each."""
    is_piece = fst.arcs["ilabel"] != EPSILON
    keys = 2 * fst.arcs["ilabel"] + (fst.sources() != START_STATE)
    used, piece_of_arc = np.unique(keys[is_piece], return_inverse=True)
    labels = (used // 2).tolist()
    outputs = [(OPENS, CONTINUES)[key % 2] + case(alphabet.texts[key // 2] or "") for key in used.tolist()]
    # Tokens that write the same, such as `ab@@` and `ab`, must stay two words for their spellings to differ.
    owners = dict(zip(outputs, labels, strict=True))
    inputs = [name if owners[name] == x else f"{name}<{x}>" for name, x in zip(outputs, labels, strict=True)]
    words = Symbols((EPSILON_NAME,)).extended([*outputs, *inputs])
    arcs = fst.arcs.copy()
    arcs["ilabel"][is_piece] = words.lookup(inputs)[piece_of_arc]
    arcs["olabel"][is_piece] = words.lookup(outputs)[piece_of_arc]
    arcs["olabel"][fst.arcs["ilabel"] == tokens.separator_label] = EPSILON
    spellings = Spellings.of(words.lookup(inputs), [[label] for label in labels])
    return fst._replace(arcs=arcs), Lexicon(words, spellings)
