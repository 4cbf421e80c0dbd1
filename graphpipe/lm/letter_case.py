"""Brings words from one file into the letter case of another's."""

from collections.abc import Sequence

from graphpipe.types.symbols import Symbols

from .corpus import TAG


def in_case_of(known: Symbols, names: Sequence[str]) -> Sequence[str]:
    """`names` as they are, or all in lower or upper case if more of them are then known.

    A name that is known as it stands is left alone, and so are tags. So is everything if both sides
    mix the cases, since there the case tells words apart.
    """
    if all(name in known for name in names) or (_mixes_cases(known.names) and _mixes_cases(names)):
        return names
    fixed = [name in known or TAG.fullmatch(name) is not None for name in names]
    choices = [
        [name if stays else convert(name) for name, stays in zip(names, fixed, strict=True)]
        for convert in (str.lower, str.upper)
    ]
    return max([names, *choices], key=lambda choice: sum(map(known.ids.__contains__, choice)))


def _mixes_cases(names: Sequence[str]) -> bool:
    text = TAG.sub("", " ".join(names))
    return text not in (text.lower(), text.upper())
