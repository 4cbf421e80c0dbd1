"""Reads decimal numbers from text that ends in a line end."""

import math

import numpy as np

from graphpipe.types.arrays import Bytes

from .jit import subkernel
from .scanning import is_separator

_PLUS, _MINUS, _POINT, _ZERO, _LETTER_E = b"+-.0e"
_LOWER_CASE_BIT = 32
_INFINITY = np.frombuffer(b"infinity", np.uint8)
_MAX_POWER = 300
_POWERS_OF_TEN = 10.0 ** np.arange(_MAX_POWER + 1)


@subkernel
def read_number(text: Bytes, begin: int) -> tuple[float, int]:
    """The field at `begin` as a number, which may be infinite, or NaN if it is none; and where it ends."""
    sign, start = _read_sign(text, begin)
    value, position = _read_digits(text, start, 0.0)
    digits, exponent = position - start, 0.0
    if text[position] == _POINT:
        point = position + 1
        value, position = _read_digits(text, point, value)
        digits, exponent = digits + position - point, float(point - position)
    if digits == 0:
        value, position = _read_infinity(text, start)
    elif text[position] | _LOWER_CASE_BIT == _LETTER_E:
        exponent_sign, start = _read_sign(text, position + 1)
        written, position = _read_digits(text, start, 0.0)
        exponent += exponent_sign * written
        value = value if position > start else math.nan
    if not is_separator(text[position]):
        return math.nan, position
    scale = _POWERS_OF_TEN[int(abs(exponent)) if abs(exponent) < _MAX_POWER else _MAX_POWER]
    return sign * (value / scale if exponent < 0 else value * scale), position


@subkernel
def _read_sign(text: Bytes, position: int) -> tuple[float, int]:
    is_negative = text[position] == _MINUS
    return -1.0 if is_negative else 1.0, position + (is_negative | (text[position] == _PLUS))


@subkernel
def _read_digits(text: Bytes, position: int, value: float) -> tuple[float, int]:
    while _ZERO <= text[position] <= _ZERO + 9:
        value = value * 10 + (text[position] - _ZERO)
        position += 1
    return value, position


@subkernel
def _read_infinity(text: Bytes, begin: int) -> tuple[float, int]:
    length = 0
    while length < len(_INFINITY) and text[begin + length] | _LOWER_CASE_BIT == _INFINITY[length]:
        length += 1
    return math.inf if length == 3 or length == len(_INFINITY) else math.nan, begin + length
