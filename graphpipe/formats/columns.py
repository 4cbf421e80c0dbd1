"""Tables for a terminal."""

from collections.abc import Collection, Sequence
from unicodedata import combining, east_asian_width


def aligned(rows: Sequence[Sequence[str]], right: Collection[int] = ()) -> str:
    """The columns numbered in `right` are set to the right."""
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]

    def padded(column: int, cell: str) -> str:
        padding = " " * (widths[column] - _width(cell))
        return padding + cell if column in right else cell + padding

    return "\n".join("  ".join(padded(*cell) for cell in enumerate(row)).rstrip(" ") for row in rows)


def _width(text: str) -> int:
    return sum(0 if combining(letter) else 1 + (east_asian_width(letter) in "WF") for letter in text)
