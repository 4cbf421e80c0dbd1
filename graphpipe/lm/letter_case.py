"""Brings words from one file into the letter case of another's."""

from collections.abc import Sequence

from graphpipe.types.symbols import Symbols

from .corpus import TAG


def in_case_of(known: Symbols, names: Sequence[str]) -> Sequence[str]:
    """`names` as they are, or all in lower or upper case if more of them are then known.

    A name that is known as it stands is left alone, and so are tags.
    """
    if all(name in known for name in names):
        return names
    fixed = [name in known or TAG.fullmatch(name) is not None for name in names]
    choices = [
        [name if stays else convert(name) for name, stays in zip(names, fixed, strict=True)]
        for convert in (str.lower, str.upper)
    ]
    return max([names, *choices], key=lambda choice: sum(map(known.ids.__contains__, choice)))
