"""The text that each token stands for."""

import re

from graphpipe.types.tokens import (
    CONTINUATION,
    WORD_START,
    WORDPIECE_CONTINUATION,
    Tokens,
    is_special,
)

from .alphabet import byte_table

_BYTE = re.compile(r"<0x([0-9A-F]{2})>")


def token_texts(tokens: Tokens) -> list[bytes]:
    """By column, in UTF-8, with a space where a word begins or ends. A token may hold part of a character."""
    bytes_of = {char: byte for byte, char in enumerate(byte_table(tokens))}
    texts = [_text_of(name, tokens.boundary, bytes_of) for name in tokens.names]
    texts[tokens.blank] = b""
    return texts


def _text_of(name: str, boundary: str, bytes_of: dict[str, int]) -> bytes:
    if name == boundary:
        return b" "
    if byte := _BYTE.fullmatch(name):
        return bytes.fromhex(byte[1])
    if is_special(name):
        return b""
    if boundary == CONTINUATION:
        name = name.removesuffix(boundary) if name.endswith(boundary) else f"{name} "
    elif boundary == WORDPIECE_CONTINUATION:
        name = name.removeprefix(boundary) if name.startswith(boundary) else f" {name}"
    name = name.replace(WORD_START, " ")
    return b"".join(bytes([bytes_of[char]]) if char in bytes_of else char.encode() for char in name)
