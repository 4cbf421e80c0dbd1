"""Letter case, in which LMs, lexicons, tokens, lists and transcripts often differ."""

from collections.abc import Callable, Iterable, Sequence

from graphpipe.types.symbols import TAG, Symbols

# Words that are equal after this are the same word, wherever case is ignored.
fold = str.casefold
# A one-case model may have this share of stray pieces in the other case.
_STRAYS = 0.1


def by_folded(names: Iterable[str]) -> dict[str, str]:
    """Each name under its folded form. Of those that differ only in case, the last is taken."""
    return {fold(name): name for name in names}


def case_forms(tokens: Sequence[str]) -> list[Callable[[str], str]]:
    """The forms in which to try a word with these tokens, best first."""
    upper, lower = sum(name != name.lower() for name in tokens), sum(name != name.upper() for name in tokens)
    if lower < _STRAYS * upper:
        return [str.upper, str]
    return [str.lower, str] if upper < _STRAYS * lower else [str, str.lower, str.upper]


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


def case_of_most(words: Symbols) -> Callable[[str], str]:
    """The case that most of the words are in."""
    plain = [name for name in words.names if not name.startswith(("<", "$"))]
    upper, lower = sum(map(str.isupper, plain)), sum(map(str.islower, plain))
    return str.upper if upper > lower else str.lower if lower else str


def _mixes_cases(names: Sequence[str]) -> bool:
    text = TAG.sub("", " ".join(names))
    return text not in (text.lower(), text.upper())
