"""Letter case, in which LMs, lexicons, tokens, lists and transcripts often differ."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from unicodedata import normalize

from graphpipe.types.symbols import TAG, Symbols

Recase = Callable[[str], str]
# A one-case model may have this share of stray pieces in the other case.
_STRAYS = 0.1
# Turkish and Azerbaijani pair I with ı and İ with i. About half of their four i's are ı or İ.
_LEAST_TURKIC_SHARE = 0.2
# With the letters of their loanwords.
_TURKIC_LETTERS = frozenset("abcçdeəfgğhıijklmnoöpqrsştuüvwxyzâéëîû")


def is_turkic(names: Iterable[str]) -> bool:
    text = "".join(names)
    own = 0 if text.isascii() else text.count("ı") + text.count("İ")
    return bool(own) and own >= _LEAST_TURKIC_SHARE * (own + text.count("i") + text.count("I"))


def lower(word: str, turkic: bool = False) -> str:
    if not turkic and word.isascii():
        return word.lower()
    word = word.replace("I\u0307", "İ")
    if turkic or "ı" in word or "İ" in word:
        word = word.replace("I", "ı").replace("İ", "i")
    return word.lower()


def upper(word: str, turkic: bool = False, sharp_s: str = "SS") -> str:
    if not turkic and word.isascii():
        return word.upper()
    if turkic or "ı" in word or "İ" in word:
        word = word.replace("i", "İ")
    return sharp_s.join(part.upper() for part in word.replace("ẞ", "ß").split("ß"))


def fold(word: str, turkic: bool = False) -> str:
    """Words that are equal after this differ only in letter case and in Unicode normal form."""
    if not turkic and word.isascii():
        return word.lower()
    return normalize("NFC", lower(normalize("NFD", word), turkic).casefold().replace("i\u0307", "i"))


fold_turkic = partial(fold, turkic=True)


def fold_for(names: Iterable[str]) -> Recase:
    """`fold`, as the language of these words has it."""
    return fold_turkic if is_turkic(names) else fold


def fold_to_match(*vocabularies: Iterable[str]) -> Recase:
    """`fold`, with I read as i or as ı: whichever gives a word of the first vocabulary that has either."""
    certain = [{fold(name) for name in names if _reads_one_way(name)} for names in vocabularies]

    def matching(word: str) -> str:
        if "I" not in word:
            return fold(word)
        forms = fold(word), fold_turkic(word)
        return next((form for known in certain for form in forms if form in known), forms[0])

    return matching


def _reads_one_way(word: str) -> bool:
    return "I" not in word or fold(word) == fold_turkic(word)


def by_folded(names: Iterable[str], fold: Recase = fold) -> dict[str, str]:
    """Each name under its folded form. Of those that differ only in case, the last is taken."""
    return {fold(name): name for name in names}


class ModelCase:
    """The letter case of a model's tokens."""

    def __init__(self, tokens: Sequence[str], dotless_i: bool | None = None) -> None:
        capitals, small = (sum(name != recase(name) for name in tokens) for recase in (str.lower, str.upper))
        self.is_upper, self.is_lower = small < _STRAYS * capitals, capitals < _STRAYS * small
        letters = set(filter(str.isalpha, "".join(tokens)))
        self.is_turkic = _is_turkic_model(tokens, letters) if dotless_i is None else dotless_i
        self.sharp_s = next((letter for letter in "ẞß" if letter in letters), "SS")

    def forms(self, words: Sequence[str]) -> list[Recase]:
        """The forms in which to try these words, best first."""
        small: list[Recase] = [lower]
        capital: list[Recase] = [upper if self.sharp_s == "SS" else partial(upper, sharp_s=self.sharp_s)]
        if all(map(str.isascii, words)):
            small, capital = [str.lower], [str.upper]  # the same, and quicker
        if self.is_turkic:
            small.insert(0, partial(lower, turkic=True))
            capital.insert(0, partial(upper, turkic=True, sharp_s=self.sharp_s))
        # Folding is for a model without ß or ς.
        if self.is_upper:
            return [*capital, str, str.upper]
        return [*small, str, fold] if self.is_lower else [str, *small, *capital, fold]


def _is_turkic_model(tokens: Sequence[str], letters: set[str]) -> bool:
    """A model of another language may have ı for a few names: then alone, and beside letters of its own."""
    in_pieces = any(sum(map(str.isalpha, token)) > 1 for token in tokens if "ı" in token or "İ" in token)
    return is_turkic(tokens) and (in_pieces or _TURKIC_LETTERS.issuperset(map(lower, letters)))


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
        for convert in (lower, upper, partial(lower, turkic=True), partial(upper, turkic=True))
    ]
    return max([names, *choices], key=lambda choice: sum(map(known.ids.__contains__, choice)))


def case_of_most(words: Symbols, turkic: bool) -> Callable[[str], str]:
    """The case that most of the words are in."""
    plain = [name for name in words.names if not name.startswith(("<", "$"))]
    capital, small = sum(map(str.isupper, plain)), sum(map(str.islower, plain))
    return partial(upper if capital > small else lower, turkic=turkic) if capital or small else str


def _mixes_cases(names: Sequence[str]) -> bool:
    text = TAG.sub("", " ".join(names))
    return text not in (text.lower(), text.upper())
