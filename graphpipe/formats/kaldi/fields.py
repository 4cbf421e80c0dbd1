"""The fields of a Kaldi object, in its binary and its text form."""

import re
import struct
from abc import ABC, abstractmethod
from codecs import BOM_UTF8
from pathlib import Path

import numpy as np

from graphpipe.errors import InputError
from graphpipe.formats.text import read_head
from graphpipe.types.arrays import Floats

BINARY_MARK = b"\0B"
# The largest trees and transition models take a few megabytes. The network after them is never read.
MAX_BYTES = 64 << 20
_WORD = re.compile(rb"\s*(\S{1,64})(?:\s|\Z)")
_SHOWN_BYTES = 24


class Fields(ABC):
    """Reads from the front. No count in the file is trusted."""

    def __init__(self, path: Path, content: bytes, position: int, kind: str) -> None:
        self.path = path
        self.content = content
        self.position = position
        self.kind = kind

    @abstractmethod
    def integer(self) -> int: ...

    @abstractmethod
    def real(self) -> float: ...

    @abstractmethod
    def integers(self) -> list[int]: ...

    @abstractmethod
    def reals(self) -> Floats: ...

    def line(self) -> int | None:
        return None

    def peek(self) -> str:
        word = _WORD.match(self.content, self.position)
        return word[1].decode("latin-1") if word else ""

    def token(self, *allowed: str) -> str:
        """The next word, which must be one of these if any are given."""
        word = _WORD.match(self.content, self.position)
        if not word or (allowed and word[1].decode("latin-1") not in allowed):
            raise self.unexpected(" or ".join(allowed) or "a field")
        self.position = word.end()
        return word[1].decode("latin-1")

    def unexpected(self, wanted: str) -> InputError:
        found = self.content[self.position :].lstrip()[:_SHOWN_BYTES].split()
        if not found:
            return self.cut_short()
        return self.damaged(f"it has {found[0].decode('latin-1')!a} where {wanted} should be")

    def cut_short(self) -> InputError:
        if len(self.content) == MAX_BYTES:
            cause = f"this {self.kind} is past the limit of {MAX_BYTES >> 20} MB."
            return InputError(self.path, None, cause, "If it is text, convert it to Kaldi's binary form.")
        return self.damaged("it is cut short")

    def damaged(self, fault: str) -> InputError:
        return InputError(self.path, self.line(), f"this {self.kind} is damaged: {fault}.", "Copy it again.")

    def require(self, holds: object, otherwise: str) -> None:
        if not holds:
            raise self.damaged(otherwise)


class BinaryFields(Fields):
    def integer(self) -> int:
        if self._take(1) not in (b"\x04", b"\xfc"):  # signed or not
            raise self.damaged("a whole number is missing")
        return int.from_bytes(self._take(4), "little", signed=True)

    def real(self) -> float:
        size = self._take(1)[0]
        self.require(size in (4, 8), "a number is missing")
        return struct.unpack("<f" if size == 4 else "<d", self._take(size))[0]

    def integers(self) -> list[int]:
        return np.frombuffer(self._take(4 * self.integer()), "<i4").tolist()

    def reals(self) -> Floats:
        size = 4 if self.token("FV", "DV") == "FV" else 8
        with np.errstate(invalid="ignore"):
            return np.frombuffer(self._take(size * self.integer()), f"<f{size}").astype(np.float64)

    def _take(self, size: int) -> bytes:
        if not 0 <= size <= len(self.content) - self.position:
            raise self.cut_short()
        self.position += size
        return self.content[self.position - size : self.position]


class TextFields(Fields):
    def integer(self) -> int:
        if not re.fullmatch("-?[0-9]{1,9}", self.peek()):
            raise self.unexpected("a whole number")
        return int(self.token())

    def real(self) -> float:
        try:
            value = float(self.peek())
        except ValueError:
            raise self.unexpected("a number") from None
        self.token()
        return value

    def integers(self) -> list[int]:
        self.token("[")
        return self.integers_until("]")

    def integers_until(self, end: str) -> list[int]:
        values = []
        while self.peek() != end:
            values.append(self.integer())
        self.token(end)
        return values

    def reals(self) -> Floats:
        self.token("[")
        values = []
        while self.peek() != "]":
            values.append(self.real())
        self.token("]")
        return np.array(values)

    def line(self) -> int:
        word = _WORD.match(self.content, self.position)
        return self.content.count(b"\n", 0, word.start(1) if word else self.position) + 1


def open_fields(path: Path, kind: str, first_token: str, remedy: str) -> Fields:
    """The fields after `first_token`, which is the signature of this kind of file."""
    content = read_head(path, MAX_BYTES).removeprefix(BOM_UTF8)
    if content.startswith(BINARY_MARK):
        fields: Fields = BinaryFields(path, content, len(BINARY_MARK), kind)
    else:
        fields = TextFields(path, content, 0, kind)
    if fields.peek() != first_token:
        raise InputError(path, None, f"this is not a Kaldi {kind}, which begins with {first_token}.", remedy)
    fields.token()
    return fields
