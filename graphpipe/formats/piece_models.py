"""SentencePiece's model files, which are protocol buffers."""

import re
import struct
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from graphpipe.errors import InputError

from .text import open_bytes

BYTE_PIECES = tuple(f"<0x{byte:02X}>" for byte in range(256))
# The first piece: its message, its text, and then its score or its type.
_FIRST_PIECE = re.compile(rb"\n[\x02-\x7f]\n([\x01-\x7f])", re.DOTALL)
# The messages of sentencepiece_model.proto that a model needs, by their field numbers, and encoded fields.
_PIECE, _TRAINER, _NORMALIZER = 1, 2, 3
_UNKNOWN_PIECE = b"\x0a\x06\x01<unk>\x18\x02"
_TYPE_BYTE, _TYPE_UNIGRAM, _TYPE_BPE, _BYTE_FALLBACK = b"\x18\x06", b"\x18\x01", b"\x18\x02", b"\x98\x02\x01"
# No dummy prefix, and white space left alone.
_NO_NORMALIZING = b"\x18\x00\x20\x00\x28\x00"


def is_sentencepiece_model(head: bytes) -> bool:
    first = _FIRST_PIECE.match(head)
    return first is not None and head[first.end() + ord(first[1]) :][:1] in (b"\x15", b"\x18")


def read_sentencepiece_model(path: Path) -> tuple[bytes, list[str]]:
    """The model's bytes, and its pieces by id."""
    with open_bytes(path) as file:
        model = file.read()
    try:
        processor = load_sentencepiece(model)
        return model, processor.id_to_piece(list(range(len(processor))))
    except (RuntimeError, ValueError) as error:
        cause = "this SentencePiece model is damaged or cut short."
        raise InputError(path, None, cause, "Copy or download it again.") from error


def load_sentencepiece(model: bytes) -> Any:
    from sentencepiece import SentencePieceProcessor

    return SentencePieceProcessor(model_proto=model)


def sentencepiece_model(scores: Mapping[str, float], is_bpe: bool, byte_fallback: bool) -> bytes:
    """A model that cuts text, just as it is given, into these pieces. Their ids count from 1."""
    pieces = [
        _UNKNOWN_PIECE,
        *(_field(1, piece.encode()) + b"\x15" + struct.pack("<f", score) for piece, score in scores.items()),
        *(_field(1, piece.encode()) + _TYPE_BYTE for piece in BYTE_PIECES if byte_fallback),
    ]
    trainer = (_TYPE_BPE if is_bpe else _TYPE_UNIGRAM) + _BYTE_FALLBACK * byte_fallback
    fields = [_field(_PIECE, piece) for piece in pieces]
    return b"".join([*fields, _field(_TRAINER, trainer), _field(_NORMALIZER, _NO_NORMALIZING)])


def _field(number: int, content: bytes) -> bytes:
    head, size = bytearray([number << 3 | 2]), len(content)
    while size > 0x7F:
        head.append(size & 0x7F | 0x80)
        size >>= 7
    return bytes([*head, size]) + content
