"""LMs whose words are the model's own tokens: its pieces or its letters."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from graphpipe.errors import ConfigError
from graphpipe.letter_case import by_folded, fold
from graphpipe.lm.corpus import END, START, UNKNOWN, UNKNOWN_WORD, Corpus, Unit
from graphpipe.notes import examples, note, warn
from graphpipe.types.arrays import Flags, Ints, gather_rows
from graphpipe.types.lexicon import Lexicon, Spellings
from graphpipe.types.symbols import EPSILON_NAME, RESERVED_SYMBOL, Symbols
from graphpipe.types.tokens import (
    BYTE_LEVEL_WORD_START,
    CONTINUATION,
    PIECE_MARKS,
    WORD_START,
    Tokens,
    is_special,
    shown,
)
from graphpipe.units import counted

from .punctuation import bare_marks, is_mark, writes_capitals
from .speller import Speller
from .token_text import token_texts

# NeMo's train_kenlm.py writes a token as the character whose code is its id plus this.
NEMO_OFFSET = 100
SPACE_NAME = "<space>"
# What an LM of letters may call the separator. An ARPA file cannot hold a space.
_SEPARATOR_NAMES = (SPACE_NAME, "<SPACE>", "<sp>", "|", WORD_START)
# Marked words are leftovers of the text if they are less than this share of both the words and the tokens.
_STRAYS = 0.1


def token_speller(speller: Speller, words: Sequence[str], unit: Unit | None) -> Speller | None:
    """If these words of an LM are tokens: a speller that writes each as the one token that it is."""
    tokens = speller.tokens
    if unit in ("word", "char") or tokens.is_hybrid:
        return None
    plain = [
        word for word in words if word.isalnum() or (_is_text(word) and not RESERVED_SYMBOL.fullmatch(word))
    ]
    if unit == "nemo" or (unit is None and _are_shifted_ids(plain, speller)):
        labels, kind = _shifted_ids(tokens), "tokens, in NeMo's shifted characters"
    elif unit == "token" or _are_tokens(plain, tokens):
        labels, kind = _labels_of(plain, tokens), "pieces" if tokens.boundary in PIECE_MARKS else "letters"
    else:
        return None
    texts = token_texts(tokens)
    found = {word: labels[word] for word in plain if word in labels and texts[labels[word] - 1]}
    if tokens.separator_label and tokens.separator_label not in found.values():
        raise ConfigError(
            f"The LM over tokens has no word for {shown(tokens.boundary)}, which separates words.",
            f"Write it as {SPACE_NAME} or | in the LM. If this is an LM of words, set lm.unit=word.",
        )
    note("lm", f"an LM over the model's {kind}", over_tokens=True)
    lexicon = _lexicon_of(found, tokens, any_case=writes_capitals(tokens))
    return Speller(tokens, lexicon, None, transliterates=False)


def token_names(tokens: Tokens) -> list[str]:
    """By column: the token as a word of an LM."""
    return [SPACE_NAME if name == " " else name for name in tokens.names]


def named_by_tokens(lexicon: Lexicon) -> Lexicon:
    """The same ids, under the tokens' own names wherever those are free."""
    if not lexicon.of_tokens:
        return lexicon
    own, spellings = token_names(lexicon.of_tokens), lexicon.spellings
    firsts = dict(zip(spellings.word[::-1].tolist(), spellings.labels[::-1].tolist(), strict=True))
    shifted = _shifted_ids(lexicon.of_tokens)
    if any(shifted.get(lexicon.words.names[word]) != label for word, label in firsts.items()):
        return lexicon
    names: dict[str, None] = {}
    for word, name in enumerate(lexicon.words.names):
        wanted = own[firsts[word] - 1] if word in firsts else name
        names[f"{wanted}#{word}" if wanted in names else wanted] = None
    return replace(lexicon, words=Symbols(tuple(names)))


def require_words(lexicon: Lexicon, feature: str, remedy: str) -> None:
    if lexicon.of_tokens:
        raise ConfigError(f"{feature} an LM of words, and this LM is over the model's tokens.", remedy)


def in_tokens(corpus: Corpus, speller: Speller) -> Corpus:
    """Text cut as the model would write it. Text that is cut already stays as it is."""
    tokens, words = speller.tokens, corpus.words.names
    if _are_tokens([word for word in words if _is_text(word)], tokens):
        return corpus
    spellings = bare_marks(tokens, words).followed_by(speller.spell(words))
    is_spelled = spellings.covers(len(words))
    if lost := [word for word, ok in zip(words, is_spelled, strict=True) if not ok and not is_special(word)]:
        text = (
            f"{counted(len(lost), 'word')} of the text cannot be cut into tokens, and count as {UNKNOWN_WORD}"
        )
        warn("lm", f"{text}: {examples(lost)}")

    # Labels begin at 1, and after the last come the words that every corpus has.
    names, reserved = ["", *token_names(tokens), *words[: END + 1]], len(tokens.names) + 1
    unspelled = np.flatnonzero(~is_spelled)
    stand_ins = reserved + np.where(unspelled <= END, unspelled, UNKNOWN)
    spellings = spellings.followed_by(Spellings.of(unspelled, stand_ins[:, None].tolist()))
    rows = _first_rows(spellings, np.ones(len(spellings.word), bool))[corpus.ids]
    if tokens.boundary == BYTE_LEVEL_WORD_START:
        opens_word = np.array([name.startswith(tokens.boundary) for name in names])
        is_marked = opens_word[spellings.labels[spellings.offsets[:-1]]]
        is_bare = (np.roll(corpus.ids, 1) == START) | np.array(list(map(is_mark, words)))[corpus.ids]
        rows = np.where(is_bare, rows, _first_rows(spellings, is_marked)[corpus.ids])
    ids = spellings.labels[gather_rows(spellings.offsets, rows)[1]]
    is_last_separator = (ids == (tokens.separator_label or 0)) & (np.roll(ids, -1) == reserved + END)
    return Corpus.renumbered(names, ids[~is_last_separator])


def in_shifted_ids(corpus: Corpus, speller: Speller) -> Corpus:
    """The same, under the names that NeMo gives to tokens."""
    return _cut_and_named(corpus, speller, _shifted_ids(speller.tokens).items())


def in_words_of(corpus: Corpus, speller: Speller, lexicon: Lexicon) -> Corpus:
    """The same, under the names that this LM gives to tokens."""
    words = (lexicon.words.names[word] for word in lexicon.spellings.word.tolist())
    return _cut_and_named(corpus, speller, zip(words, lexicon.spellings.labels.tolist(), strict=True))


def _cut_and_named(corpus: Corpus, speller: Speller, labels: Iterable[tuple[str, int]]) -> Corpus:
    cut, names = in_tokens(corpus, speller), token_names(speller.tokens)
    codes = {names[label - 1]: code for code, label in labels}
    words = cut.words.names
    return Corpus.renumbered(
        [*words[: END + 1], *(codes.get(word, word) for word in words[END + 1 :])], cut.ids
    )


def _first_rows(spellings: Spellings, is_preferred: Flags) -> Ints:
    """One spelling for each word."""
    counts = np.bincount(spellings.word)
    return np.lexsort((~is_preferred, spellings.word))[counts.cumsum() - counts]


def _is_text(word: str) -> bool:
    return not is_special(word) or word in _SEPARATOR_NAMES or word.startswith("<0x")


def _are_tokens(words: Sequence[str], tokens: Tokens) -> bool:
    """The signature: every word is a token, and some word shows how the model marks the edge of a word."""
    mark = tokens.boundary
    if tokens.separator_label:
        marked = [word for word in words if word == mark or word in _SEPARATOR_NAMES]
    else:
        has_mark = str.endswith if mark == CONTINUATION else str.startswith
        marked = [word for word in words if mark and has_mark(word, mark)]
    if not marked:
        return False
    labels = _labels_of(words, tokens)
    others = [word for word in words if word not in labels]
    are_letters = tokens.separator_label and all(len(word) == 1 for word in others)
    are_pieces = not tokens.separator_label and len(marked) > _STRAYS * min(len(words), len(tokens.names))
    if others and (are_letters or are_pieces):
        raise ConfigError(
            f"This looks like an LM over tokens ({examples(marked)}), but the model lacks {examples(others)}",
            "Check that both have the same tokenizer. To go on without those, set lm.unit=token; "
            "for an LM of words, lm.unit=word.",
        )
    return not others


def _are_shifted_ids(words: Sequence[str], speller: Speller) -> bool:
    """The signature: every word is the code of a piece, and not every one is text that the model writes."""
    tokens = speller.tokens
    if tokens.boundary not in PIECE_MARKS or not words or any(len(word) > 1 for word in words):
        return False
    return _shifted_ids(tokens).keys() >= set(words) and not speller.spell(words).covers(len(words)).all()


def _shifted_ids(tokens: Tokens) -> dict[str, int]:
    """The tokenizer's ids do not count the blank."""
    names = (name for column, name in enumerate(tokens.names) if column != tokens.blank)
    return {chr(NEMO_OFFSET + number): tokens.labels[name] for number, name in enumerate(names)}


def _labels_of(words: Sequence[str], tokens: Tokens) -> dict[str, int]:
    """Of those that are tokens, if need be in another case."""
    labels = dict.fromkeys(_SEPARATOR_NAMES, tokens.separator_label) if tokens.separator_label else {}
    labels |= tokens.labels
    folded = by_folded(labels)
    names = {word: word if word in labels else folded.get(fold(word)) for word in words}
    return {word: labels[name] for word, name in names.items() if name}


def _lexicon_of(labels: dict[str, int], tokens: Tokens, any_case: bool) -> Lexicon:
    """With `any_case`, a token that the LM lacks also spells the word that differs from it only in case."""
    rows = list(enumerate(labels.values(), 1))
    if any_case:
        word_of = {fold(tokens.names[label - 1]): word for word, label in rows}
        used = set(labels.values())
        unused = {label: fold(name) for name, label in tokens.labels.items() if label not in used}
        rows += [(word_of[name], label) for label, name in unused.items() if name in word_of]
    spellings = Spellings.of((word for word, _ in rows), [[label] for _, label in rows])
    return Lexicon(Symbols((EPSILON_NAME, *labels)), spellings, of_tokens=tokens)
