"""SentencePiece's model files, which are protocol buffers."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from graphpipe.errors import InputError

from .text import open_bytes

BYTE_PIECES = tuple(f"<0x{byte:02X}>" for byte in range(256))
# The first piece: its message, its text, and then its score or its type.
_FIRST_PIECE = re.compile(rb"\n[\x02-\x7f]\n([\x01-\x7f])", re.DOTALL)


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
    from sentencepiece.sentencepiece_model_pb2 import ModelProto  # type: ignore[attr-defined]

    model = ModelProto(
        trainer_spec={"model_type": "BPE" if is_bpe else "UNIGRAM", "byte_fallback": byte_fallback}
    )
    normalizer = model.normalizer_spec
    normalizer.add_dummy_prefix = normalizer.remove_extra_whitespaces = normalizer.escape_whitespaces = False
    model.pieces.add(piece="\x01<unk>", type="UNKNOWN")
    for piece, score in scores.items():
        model.pieces.add(piece=piece, score=score)
    for piece in BYTE_PIECES if byte_fallback else ():
        model.pieces.add(piece=piece, type="BYTE")
    return bytes(model.SerializeToString())
