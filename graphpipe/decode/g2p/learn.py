"""From a lexicon to an n-gram over its graphones, as a network for the search."""

from itertools import chain
from unicodedata import category

import numpy as np

from graphpipe.decode.search.network import NO_CALL, Network, Vocabulary, build_network
from graphpipe.errors import ConfigError
from graphpipe.lang.graphones import MAX_LETTERS, MOST_PHONES, Alignment, align
from graphpipe.lang.lexicon import plain_spellings
from graphpipe.lang.positions import with_plain_phones
from graphpipe.letter_case import is_turkic
from graphpipe.lm.corpus import Corpus
from graphpipe.lm.from_ngrams import START_STATE, ngrams_to_fst
from graphpipe.lm.kneser_ney import estimate
from graphpipe.notes import collect_notes, detail, warn
from graphpipe.types.arrays import offsets_of, row_of_items
from graphpipe.types.fst import NOT_FINAL, Fst, make_arcs
from graphpipe.types.lexicon import Lexicon, Spellings
from graphpipe.types.symbols import EPSILON_NAME, Symbols
from graphpipe.types.tokens import Tokens

from .model import BLANK, WORD_END, G2pModel, backward, letters_of, mirrored
from .stress import count_stresses, with_one_stress

_ORDER = 8
_FEW_ENTRIES = 5000


def learn_g2p(lexicon: Lexicon, tokens: Tokens) -> G2pModel:
    turkic = is_turkic(lexicon.words.names)
    words, phones = _examples(lexicon, tokens, turkic)
    letters = Symbols((BLANK, WORD_END, *sorted(set("".join(words)))))
    alignment = align(backward(words, letters), mirrored(phones))
    # Labels are the graphones from 1, and then the end of a word. A letter may have had no aligned entry.
    written = [letters.names[graphone[0]] for graphone in alignment.graphones]
    letters = Symbols((BLANK, WORD_END)).extended(written)
    said = [(), *(graphone[1:] for graphone in alignment.graphones), ()]
    phone_offsets = offsets_of(np.array(list(map(len, said))))
    phone_labels = np.fromiter(chain(*said), np.int32)

    names = with_plain_phones(tokens).names
    by_label = count_stresses(names, phone_offsets, phone_labels)
    G = with_one_stress(_ngram(alignment), by_label, count_stresses(names, phones.offsets, phones.labels))
    _note_size(len(alignment.offsets) - 1, len(written))
    columns = letters.lookup([*written, WORD_END]).tolist()
    return G2pModel(letters, turkic, _network(G, columns), phone_offsets, phone_labels)


def _examples(lexicon: Lexicon, tokens: Tokens, turkic: bool) -> tuple[list[str], Spellings]:
    """Entries with digits, hyphens or brackets would teach nothing about letters."""
    words = [letters_of(name, turkic) for name in lexicon.words.names]
    letters = {each for each in set("".join(words)) if category(each)[0] in "LM" or each in "'’"}
    is_plain = np.array([0 < len(word) <= MAX_LETTERS and letters.issuperset(word) for word in words])
    phones = plain_spellings(lexicon.spellings, tokens)
    num_letters, num_phones = np.array(list(map(len, words)))[phones.word], np.diff(phones.offsets)
    phones = phones.keeping(
        is_plain[phones.word] & (num_phones > 0) & (num_phones <= MOST_PHONES * num_letters)
    )
    if not len(phones.word):
        raise ConfigError("lang.g2p finds no word of letters in lang.lexicon to learn from.", "Leave it out.")
    return [words[word] for word in phones.word.tolist()], phones


def _ngram(alignment: Alignment) -> Fst:
    names, sentence = tuple(map(str, range(len(alignment.graphones)))), row_of_items(alignment.offsets)
    corpus = Corpus.of_sentences(names, sentence, alignment.sequences)
    # The estimator's remarks would read as if they were about the user's LM.
    with collect_notes():
        return ngrams_to_fst(estimate(corpus, _ORDER), Symbols((EPSILON_NAME, *names)))


def _network(G: Fst, columns: list[int]) -> Network:
    """`columns` has the letter of each label from 1. The last label takes the place of G's final costs."""
    ending, size = np.flatnonzero(np.isfinite(G.finals)), len(columns) + 1
    finals = np.where(np.arange(G.num_states) == START_STATE, 0, NOT_FINAL)
    G = G.with_arcs(ending, make_arcs(len(columns), len(columns), G.finals[ending], START_STATE), finals)
    spellings = Spellings.of(range(1, size), [[column + 1] for column in columns])
    never = np.zeros(size, bool)
    return build_network(
        G, Vocabulary(spellings, [""] * size, np.zeros(size, np.int32), np.full(size, NO_CALL), never, never)
    )


def _note_size(entries: int, graphones: int) -> None:
    text = f"learned from {entries:,} pronunciations"
    if entries < _FEW_ENTRIES:
        warn("g2p", f"{text}, which are few: expect most guesses to be wrong", entries=entries)
    else:
        detail("g2p", f"{text}, with {graphones:,} graphones", entries=entries)
