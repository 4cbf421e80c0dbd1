"""Hotwords for an LM over tokens: each phrase becomes its tokens, with the edges of its words among them."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, islice, product

import numpy as np

from graphpipe.formats.phrases import PhraseList
from graphpipe.lang.speller import Speller
from graphpipe.lang.token_lm import token_names
from graphpipe.notes import warn
from graphpipe.types.arrays import Floats, Ints, offsets_of
from graphpipe.types.fst import EPSILON, Fst, make_arcs
from graphpipe.types.lexicon import Lexicon, Spellings
from graphpipe.types.symbols import EPSILON_NAME, Symbols
from graphpipe.types.tokens import Tokens

from .aliases import is_alias
from .boost import costs_in
from .edges import EDGE_AFTER, EDGE_BEFORE, WORD_EDGE, edges_of, texts_by_label, with_edge_arcs, word_texts
from .penalties import apply_hotwords, split_by_sign
from .trie import Hotwords
from .vocabulary import KnownWords, Matched, match_phrases, with_new_words

# A phrase's words may each have several spellings. So many of the combinations are matched.
MAX_WAYS = 81
_NO_WORDS = KnownWords(Symbols((EPSILON_NAME,)), np.zeros(1, bool), str)

Way = tuple[int, ...]


class TokenWords:
    """The words of an LM over tokens. Word `words[i]` is the token `labels[i]`."""

    def __init__(self, tokens: Tokens, words: Ints, labels: Ints, num_words: int) -> None:
        texts = texts_by_label(tokens)
        self._names, self._num_words = token_names(tokens), num_words
        self._word_of = dict(zip(labels.tolist(), words.tolist(), strict=True))
        self._edges = list(map(edges_of, texts))
        self._spaces = {label for label in self._word_of if texts[label].isspace()}

    def match(self, phrases: PhraseList, speller: Speller) -> Matched:
        """The new words are the tokens that the LM lacks."""
        matched = match_phrases(phrases, _NO_WORDS, speller)
        if any(map(is_alias, matched.new_names)):
            warn(
                "hotwords",
                "an LM over tokens outputs hotwords as they are spoken, not in their written forms",
            )
        ways = self._ways_of_words(matched.new_spellings, len(matched.new_names))
        words, offsets = (matched.words - 1).tolist(), matched.offsets.tolist()
        word_of, new = dict(self._word_of), list[int]()
        rows: dict[tuple[int, Way], None] = {}
        for entry, begin, end in zip(matched.entries.tolist(), offsets, offsets[1:], strict=False):
            first, *rest = (ways[word] for word in words[begin:end])
            for parts in islice(product(first, *map(self._opening, rest)), MAX_WAYS):
                labels = list(self._with_edges(list(chain(*parts))))
                for label in labels:
                    if label != WORD_EDGE and label not in word_of:
                        word_of[label] = self._num_words + len(new)
                        new.append(label)
                rows[entry, tuple(word_of.get(label, WORD_EDGE) for label in labels)] = None
        return Matched(
            offsets_of(np.array([len(way) for _, way in rows], np.int64)),
            np.fromiter(chain.from_iterable(way for _, way in rows), np.int32),
            np.array([entry for entry, _ in rows], np.int64),
            [self._names[label - 1] for label in new],
            Spellings.of(range(len(new)), [[label] for label in new]),
            matched.dropped,
            self._num_words + len(new),
        )

    def _ways_of_words(self, spellings: Spellings, count: int) -> list[list[Way]]:
        """Each word's spellings in tokens of the LM, or else its first."""
        ways: list[list[Way]] = [[] for _ in range(count)]
        for row, word in enumerate(spellings.word.tolist()):
            ways[word].append(tuple(spellings.labels_of(row).tolist()))
        return [[way for way in each if self._word_of.keys() >= set(way)] or each[:1] for each in ways]

    def _opening(self, ways: list[Way]) -> list[Way]:
        """Some models leave the mark off a sentence's first word. Later in a phrase, it must be there."""
        return [way for way in ways if self._edges[way[0]] & EDGE_BEFORE] or ways

    def _with_edges(self, labels: Sequence[int]) -> Iterator[int]:
        """As the search meets them. The spaces around the phrase are not its own."""
        labels = labels[labels[0] in self._spaces : len(labels) - (labels[-1] in self._spaces)]
        yield WORD_EDGE
        for place, label in enumerate(labels):
            if place and self._edges[label] & EDGE_BEFORE:
                yield WORD_EDGE
            yield label
            if place + 1 < len(labels) and self._edges[label] & EDGE_AFTER:
                yield WORD_EDGE
        yield WORD_EDGE


def spell_in_tokens(phrases: PhraseList, lexicon: Lexicon, speller: Speller) -> tuple[Lexicon, Matched]:
    """As `spell_phrases`, for a lexicon of tokens."""
    spellings = lexicon.without_silence().spellings
    words = TokenWords(speller.tokens, spellings.word, spellings.labels, len(lexicon.words))
    return with_new_words(lexicon, words.match(phrases, speller))


def boost_in_tokens(
    G: Fst, lexicon: Lexicon, backoff_state: int | None, hotwords: Hotwords
) -> tuple[Fst, Ints]:
    """The new G, and each state's origin. While the phrases are followed, the edges have a label."""
    uses = np.bincount(G.arcs["ilabel"], minlength=hotwords.num_words)
    favoured = split_by_sign(hotwords)[0].words
    new = np.unique(favoured[(uses[favoured] == 0) & (favoured != WORD_EDGE)])
    if len(new):
        state, cost = backoff_state or 0, costs_in(G, backoff_state, hotwords.num_words).new_word
        G = G.with_arcs(np.full(len(new), state), make_arcs(new, new, cost, state), G.finals)
    edge = hotwords.num_words
    split, origins = with_edge_arcs(G, np.array(list(map(edges_of, word_texts(lexicon)))), edge)
    words = np.where(hotwords.words == WORD_EDGE, edge, hotwords.words)
    boosted, copied = apply_hotwords(
        split, None, hotwords._replace(words=words, num_words=edge + 1), adds_words=False
    )
    boosted.arcs["ilabel"][boosted.arcs["ilabel"] == edge] = EPSILON
    return boosted, origins[copied]


def usual_costs(tokens: Tokens, count: int, scale: float, word_bonus: float) -> Floats:
    """What G asks for each of so many tokens of a rare word. Unigrams would overrate it by far."""
    return np.full(count, scale * math.log(len(tokens.names)) / 2 - word_bonus, np.float32)
