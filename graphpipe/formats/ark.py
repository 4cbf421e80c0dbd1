"""Kaldi archives of matrices: binary, compressed or text.

kaldi_native_io is not used because it ends a truncated archive early without an error.
"""

import struct
from collections.abc import Iterator
from io import BufferedReader
from pathlib import Path
from typing import BinaryIO

import numpy as np

from graphpipe.errors import InputError
from graphpipe.types.arrays import Floats

from .text import open_bytes

_MAX_KEY_BYTES = 1024
_READ_BYTES = 1 << 24
_BINARY_MARK = b"\0B"
_PLAIN_TYPES = {b"FM": "<f4", b"DM": "<f8"}
_LINEAR_TYPES = {b"CM2": "<u2", b"CM3": "u1"}
# The byte values that stand for a column's minimum, quartiles and maximum.
_QUARTILE_CODES = (0, 64, 192, 255)


def read_ark(path: Path) -> Iterator[tuple[str, Floats]]:
    with open_bytes(path) as file:
        place = "at its start"
        try:
            while key := _read_token(file).decode("utf-8-sig"):
                place = f"at the utterance {key[:60]!r}"
                yield key, _read_matrix(file)
        except ValueError as error:
            cause = f"this is not a whole Kaldi archive of matrices: it breaks {place}."
            remedy = "Give an .npz, a folder of .npy files, or an archive (not its .scp)."
            raise InputError(path, None, cause, remedy) from error


def write_matrix(file: BinaryIO, key: str, matrix: Floats) -> None:
    rows, columns = matrix.shape
    file.write(key.encode() + b" " + _BINARY_MARK + b"FM " + struct.pack("<bibi", 4, rows, 4, columns))
    file.write(matrix.astype("<f4", copy=False).tobytes())


def _read_token(file: BufferedReader) -> bytes:
    """The bytes up to the next white space, of which one is consumed."""
    token = b""
    while (byte := file.read(1)) and not (token and byte.isspace()):
        token += byte.strip()
        if len(token) > _MAX_KEY_BYTES:
            raise ValueError
    return token


def _read_matrix(file: BufferedReader) -> Floats:
    if file.peek(1)[:1] != _BINARY_MARK[:1]:
        return _read_text_matrix(file)
    kind = _read_token(file).removeprefix(_BINARY_MARK)
    if kind in _PLAIN_TYPES:
        return _read_array(file, _PLAIN_TYPES[kind], *struct.unpack("<xixi", _read_exactly(file, 10)))
    lowest, spread, rows, columns = struct.unpack("<ffii", _read_exactly(file, 16))
    if kind in _LINEAR_TYPES:
        codes = _read_array(file, _LINEAR_TYPES[kind], rows, columns)
        return lowest + codes * (spread / np.iinfo(_LINEAR_TYPES[kind]).max)
    if kind != b"CM":
        raise ValueError
    quartiles = lowest + _read_array(file, "<u2", columns, 4) * (spread / 0xFFFF)
    by_column = zip(_read_array(file, "u1", columns, rows), quartiles, strict=True)
    return np.array([np.interp(codes, _QUARTILE_CODES, values) for codes, values in by_column]).T


def _read_text_matrix(file: BufferedReader) -> Floats:
    before, bracket, line = file.readline().partition(b"[")
    if before.strip() or not bracket:
        raise ValueError
    rows = []
    while line or (line := file.readline()):
        numbers, closed, after = line.partition(b"]")
        if after.strip():
            raise ValueError
        if fields := numbers.split():
            rows.append(np.array(fields, np.float32))
        if closed:
            return np.array(rows) if rows else np.empty((0, 0))
        line = b""
    raise ValueError


def _read_array(file: BufferedReader, dtype: str, rows: int, columns: int) -> Floats:
    if min(rows, columns) < 0:
        raise ValueError
    content = _read_exactly(file, rows * columns * np.dtype(dtype).itemsize)
    return np.frombuffer(content, dtype).reshape(rows, columns)


def _read_exactly(file: BufferedReader, size: int) -> bytearray:
    """In pieces, so that a damaged size cannot claim more memory than the file holds."""
    content = bytearray()
    while len(content) < size:
        if not (piece := file.read(min(size - len(content), _READ_BYTES))):
            raise ValueError
        content += piece
    return content
