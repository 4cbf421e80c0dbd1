"""Kaldi's word-position phones: `AH_B`, `AH_I` and `AH_E` within a word, and `AH_S` as a whole word."""

from dataclasses import replace

import numpy as np

from graphpipe.errors import GraphpipeError
from graphpipe.types.arrays import Ints, row_of_items
from graphpipe.types.lexicon import Lexicon, Spellings
from graphpipe.types.tokens import Tokens

# Each mark with Kaldi's name for it. Its place is twice whether it begins a word, plus whether it ends one.
POSITIONS = {"_I": "internal", "_E": "end", "_B": "begin", "_S": "singleton"}
NO_POSITION = "nonword"
_MARK_LENGTH = 2


def has_positions(tokens: Tokens) -> bool:
    return tokens.is_hybrid and any(position_of(name) != NO_POSITION for name in tokens.names)


def position_of(phone: str) -> str:
    return POSITIONS.get(phone[-_MARK_LENGTH:], NO_POSITION) if len(phone) > _MARK_LENGTH else NO_POSITION


def plain_phone(phone: str) -> str:
    return phone if position_of(phone) == NO_POSITION else phone[:-_MARK_LENGTH]


def with_plain_phones(tokens: Tokens) -> Tokens:
    """The model's phones, and after them their names without marks: all that a lexicon may spell with."""
    if not has_positions(tokens):
        return tokens
    return replace(tokens, names=tuple(dict.fromkeys((*tokens.names, *map(plain_phone, tokens.names)))))


def with_positions(lexicon: Lexicon, tokens: Tokens) -> Lexicon:
    """From the labels of `with_plain_phones(tokens)` to the model's. A phone that has a mark keeps it."""
    if not has_positions(tokens):
        return lexicon
    names, spellings = with_plain_phones(tokens).names, lexicon.spellings
    labels = _marked(spellings, tokens)
    for place in np.flatnonzero(labels == 0)[:1]:
        word = lexicon.words.names[spellings.word[row_of_items(spellings.offsets)[place]]]
        phone = names[spellings.labels[place] - 1] + list(POSITIONS)[_positions(spellings)[place]]
        raise GraphpipeError(
            f"The pronunciation of {word} needs the phone {phone}, which lang.tokens lacks.",
            "The lexicon and the phones must be of the same model.",
        )
    return Lexicon(lexicon.words, spellings._replace(labels=labels))


def without_positions(spellings: Spellings, tokens: Tokens) -> Spellings:
    """In the labels of `with_plain_phones(tokens)`."""
    if not has_positions(tokens):
        return spellings
    plain = with_plain_phones(tokens)
    labels = np.array([0, *(plain.labels.get(plain_phone(name), 0) for name in plain.names)], np.int32)
    return spellings._replace(labels=labels[spellings.labels])


def as_one_word(spellings: Spellings, tokens: Tokens) -> Spellings:
    """Marks each spelling's positions anew. One that needs a phone which the model lacks is left out."""
    if not has_positions(tokens):
        return spellings
    marked = spellings._replace(labels=_marked(without_positions(spellings, tokens), tokens))
    lacking = row_of_items(marked.offsets)[marked.labels == 0]
    return marked.keeping(np.bincount(lacking, minlength=len(marked.word)) == 0)


def _marked(spellings: Spellings, tokens: Tokens) -> Ints:
    """The model's label for each phone in its position, or 0."""
    names = with_plain_phones(tokens).names
    marked = np.zeros((len(names) + 1, len(POSITIONS)), np.int32)
    for label, name in enumerate(names, 1):
        marked[label] = [tokens.labels.get(name + mark) or tokens.labels.get(name, 0) for mark in POSITIONS]
    return marked[spellings.labels, _positions(spellings)]


def _positions(spellings: Spellings) -> Ints:
    positions = np.zeros(len(spellings.labels), np.int8)
    positions[spellings.offsets[:-1]] += 2
    positions[spellings.offsets[1:] - 1] += 1
    return positions
