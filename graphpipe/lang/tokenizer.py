"""Cuts text into a model's tokens, with its own tokenizer or with one made from the tokens."""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from graphpipe.errors import InputError
from graphpipe.formats.piece_models import BYTE_PIECES, load_sentencepiece, sentencepiece_model
from graphpipe.formats.tokens import Dialect, TokenFile
from graphpipe.notes import examples, warn
from graphpipe.parallel import thread_count
from graphpipe.types.arrays import Ints, offsets_of
from graphpipe.types.artifact import artifact
from graphpipe.types.lexicon import Spellings
from graphpipe.types.tokens import CONTINUATION, WORD_START, WORDPIECE_CONTINUATION, Tokens, is_special

from .alphabet import byte_table, plain_names

TOKENIZER_DIALECTS = (Dialect.PIECE_MODEL, Dialect.SCORED_PIECES, Dialect.TOKENIZER_JSON)
_UNKNOWN = 0
# SentencePiece prefers the unknown piece to a path that scores 10 less, so scores must be small.
_SCORE_SCALE = 1 / 256
# Stands before text that is to be cut as the middle of a word. Tokenizers keep digits apart from letters.
_STAND_IN_PREFIX = "0"


@artifact
@dataclass(frozen=True)
class Tokenizer:
    model: bytes  # a SentencePiece model, or a tokenizer.json
    is_json: bool
    labels: Ints  # by the tokenizer's own id: the token's label, or _UNKNOWN
    template: str = "{}"  # how the model wants a word marked
    byte_table: str = ""
    # WeNet makes tokens even of text that its tokenizer does not know. If there are any: all labels.
    labels_by_text: dict[str, int] | None = None

    def cut(self, texts: Sequence[str]) -> Spellings:
        """Each text's tokens, unless one of them is unknown."""
        spellings = self._known(self._pieces(texts))
        if not self.labels_by_text:
            return spellings
        failed = np.flatnonzero(~spellings.covers(len(texts))).tolist()
        pieces = self._encode(self._marked([texts[text] for text in failed]), out_type=str) if failed else []
        labels = [[self.labels_by_text.get(piece, _UNKNOWN) for piece in row] for row in pieces]
        return spellings.followed_by(_without_unknown(Spellings.of(failed, labels)))

    def cut_inside_word(self, texts: Sequence[str]) -> Spellings:
        """Like `cut`, but as the texts are cut when no space stands before them."""
        prefix = self._pieces([_STAND_IN_PREFIX]).labels
        pieces = self._pieces([_STAND_IN_PREFIX + text for text in texts])
        pieces = pieces.keeping(np.diff(pieces.offsets) > len(prefix))
        beginnings = pieces.labels[pieces.offsets[:-1, None] + np.arange(len(prefix))]
        pieces = pieces.keeping((beginnings == prefix).all(axis=1))
        return self._known(pieces.trimmed(np.array(len(prefix)), np.array(0)))

    def _pieces(self, texts: Sequence[str]) -> Spellings:
        """Spellings in the tokenizer's own ids."""
        return Spellings.of(range(len(texts)), self._encode(self._marked(texts)) if texts else [])

    def _marked(self, texts: Sequence[str]) -> list[str]:
        if self.byte_table:
            texts = [text.encode().decode("latin-1").translate(self.byte_table) for text in texts]
        return list(texts if self.template == "{}" else map(self.template.format, texts))

    def _known(self, pieces: Spellings) -> Spellings:
        return _without_unknown(pieces._replace(labels=self.labels[pieces.labels]))

    @cached_property
    def _encode(self) -> Callable[..., list[list[Any]]]:
        if not self.is_json:
            return partial(load_sentencepiece(self.model).encode, num_threads=thread_count())
        encode = _load_json(self.model).encode_batch
        return lambda texts: [encoding.ids for encoding in encode(texts, add_special_tokens=False)]


def _without_unknown(spellings: Spellings) -> Spellings:
    unknown = np.diff(offsets_of(spellings.labels == _UNKNOWN)[spellings.offsets])
    return spellings.keeping((unknown == 0) & (np.diff(spellings.offsets) > 0))


def own_tokenizer(path: Path, file: TokenFile, tokens: Tokens) -> Tokenizer:
    """The model's tokenizer. Its pieces are matched with the tokens by name, as the ids may differ."""
    if file.dialect not in TOKENIZER_DIALECTS:
        cause = "this is a token file, not a SentencePiece model or a tokenizer.json."
        raise InputError(path, None, cause, "Give it as lang.tokens, and leave lang.tokenizer out.")
    _check_fit(path, [name for name in file.names if not is_special(name)], tokens)
    if file.dialect == Dialect.SCORED_PIECES:
        # A BPE model scores its pieces by the order of their merges.
        is_bpe = all(score.is_integer() for score in file.scores)
        return _tokenizer_of(tokens, dict(zip(file.names, file.scores, strict=True)), is_bpe)
    if file.dialect == Dialect.TOKENIZER_JSON:
        return _json_tokenizer(path, file, tokens)
    labels = _labels_of(file.names, tokens)
    labels[load_sentencepiece(file.model).unk_id()] = _UNKNOWN
    plain = {name: tokens.labels[name] for name in plain_names(tokens)}
    by_text = plain if plain.keys() - set(file.names) else None
    return Tokenizer(file.model, False, labels, byte_table=byte_table(tokens), labels_by_text=by_text)


def tokenizer_from_tokens(tokens: Tokens) -> Tokenizer:
    """Exact for characters. For pieces it is a guess: few pieces, and those early in the list."""
    return _tokenizer_of(tokens, {name: -2 - math.log(label) for name, label in tokens.labels.items()}, False)


def _tokenizer_of(tokens: Tokens, scores: dict[str, float], is_bpe: bool) -> Tokenizer:
    """Every way to mark words is turned into a mark in the text, which SentencePiece can cut."""
    names = [name for name in plain_names(tokens) if name in scores]
    template, pieces = "{}", names
    if tokens.boundary == WORD_START:
        template = WORD_START + "{}"
    elif tokens.boundary == CONTINUATION:
        template = "{}" + WORD_START
        pieces = [_unmarked(name, name.removesuffix(CONTINUATION), template) for name in names]
    elif tokens.boundary == WORDPIECE_CONTINUATION:
        template = WORD_START + "{}"
        pieces = [_unmarked(name, name.removeprefix(WORDPIECE_CONTINUATION), template) for name in names]
    named = dict(zip(pieces, names, strict=True))
    byte_fallback = tokens.boundary == WORD_START and all(piece in tokens.labels for piece in BYTE_PIECES)
    scaled = {piece: _SCORE_SCALE * scores[name] for piece, name in named.items()}
    # SentencePiece refuses a model without pieces.
    model = sentencepiece_model(scaled or {"\x02": 0.0}, is_bpe, byte_fallback)
    labels = _labels_of(["", *(named.values() or [""]), *BYTE_PIECES], tokens)
    return Tokenizer(model, False, labels, template, byte_table(tokens))


def _unmarked(name: str, without_mark: str, template: str) -> str:
    return without_mark if without_mark not in (name, "") else template.format(name)


def _labels_of(pieces: Sequence[str], tokens: Tokens) -> Ints:
    usable = {
        name: tokens.labels[name] for name in (*plain_names(tokens), *BYTE_PIECES) if name in tokens.labels
    }
    return np.array([usable.get(piece, _UNKNOWN) for piece in pieces], np.int32)


def _check_fit(path: Path, pieces: list[str], tokens: Tokens) -> None:
    absent = [piece for piece in pieces if piece not in tokens.labels]
    text = f"{len(absent):,} of the tokenizer's {len(pieces):,} pieces are not tokens: {examples(absent)}"
    if 2 * len(absent) > len(pieces):
        raise InputError(path, None, text, "lang.tokenizer and lang.tokens must be of the same model.")
    if absent:
        warn("tokenizer", text, absent_pieces=len(absent))


def _json_tokenizer(path: Path, file: TokenFile, tokens: Tokens) -> Tokenizer:
    content = json.loads(file.model)
    model, names = content["model"], [""] * file.first_id + file.names
    if isinstance(model["vocab"], dict) and "merges" in model and not model.get("unk_token"):
        # Without an unknown token, BPE would silently skip the characters that it lacks.
        model["unk_token"], model["vocab"]["<unknown text>"] = "<unknown text>", len(names)
    text = json.dumps(content | {"padding": None, "truncation": None}).encode()
    try:
        loaded = _load_json(text)
    except ImportError as error:
        remedy = "Install it: pip install 'graphpipe-asr[tokenizers]'"
        raise InputError(path, None, "tokenizer.json needs the package tokenizers.", remedy) from error
    except Exception as error:  # The library raises nothing narrower.
        cause = f"this tokenizer cannot be loaded: {error}."
        raise InputError(path, None, cause, "Save it again.") from error
    ids = loaded.get_vocab()
    labels = np.zeros(max(ids.values()) + 1, np.int32)
    labels[list(ids.values())] = _labels_of(list(ids), tokens)
    return Tokenizer(text, True, labels)


def _load_json(text: bytes) -> Any:
    import tokenizers

    loaded = tokenizers.Tokenizer.from_str(text.decode())
    # From 1.0 on, it must be compiled. Transformers still asks for an earlier version.
    return loaded.compile() if hasattr(loaded, "compile") else loaded
