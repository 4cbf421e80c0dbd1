"""Tables for the terminal."""

import unicodedata
from collections.abc import Collection, Sequence

_GAP = "  "


def aligned(rows: Sequence[Sequence[str]], right: Collection[str] = ()) -> str:
    """Columns whose first cell is in `right` are set to the right. A last cell may have several lines."""
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    indent = " " * sum(width + len(_GAP) for width in widths[:-1])
    lines = []
    for row in rows:
        pads = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = zip(rows[0], row, pads, strict=True)
        line = _GAP.join(pad + cell if head in right else cell + pad for head, cell, pad in cells)
        lines.append(line.rstrip().replace("\n", f"\n{indent}"))
    return "\n".join(lines)


def _width(text: str) -> int:
    """A Chinese character takes two places."""
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text)
