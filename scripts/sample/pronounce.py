"""Rough American English pronunciations, from letter-to-sound rules and a list of exceptions."""

import re
from functools import cache
from pathlib import Path

_CONSONANT = "[bcdfghjklmnpqrstvwxz]"
# One consonant and a silent e make the vowel before them long.
_LONG = f"(?={_CONSONANT}(e[sd]?|ing)$)"
_LATER_SYLLABLE = f"(?<=[aeiouy]{_CONSONANT})|(?<=[aeiouy]{_CONSONANT}{{2}})"

# At each place in a word, the first rule that matches gives the next phones.
RULES = [
    (re.compile(pattern), phones.split())
    for pattern, phones in [
        ("'", ""),
        (f"({_CONSONANT})(?=\\1)", ""),
        ("tion", "SH AH N"),
        ("ture", "CH ER"),
        ("^kn", "N"),
        ("^wr", "R"),
        ("wh", "W"),
        ("t?ch", "CH"),
        ("sh", "SH"),
        ("(?<=[aeiou])th(?=er)", "DH"),
        ("th", "TH"),
        ("ph", "F"),
        ("ck", "K"),
        ("qu", "K W"),
        ("ng(?!e)", "NG"),
        ("n(?=k)", "NG"),
        ("c(?=[eiy])", "S"),
        ("c", "K"),
        ("d?g(?=e)|j", "JH"),
        ("x", "K S"),
        ("h", "HH"),
        ("(?<=[td])ed$", "IH D"),
        ("(?<=[pkhsc])ed$", "T"),
        ("(?<=...)ed$", "D"),
        ("(?<=[scgxh])es$", "IH Z"),
        ("(?<=[ptk])es$", "S"),
        (f"(?<={_CONSONANT})es$|(?<![ptkfsu])s$", "Z"),
        (f"(?<={_CONSONANT})le(?=s?$)", "AH L"),
        ("eigh|a[iy]", "EY"),
        ("igh", "AY"),
        ("[ao]ugh|a[uw]|a(?=ll)", "AO"),
        ("al(?=k)", "AO"),
        ("ear|eer", "IH R"),
        ("air|are$", "EH R"),
        ("ee|ea|ie|ey$", "IY"),
        ("oo(?=[kd])", "UH"),
        ("oo|ew|ue|ui", "UW"),
        ("oa|ow(?=s?$)|o(?=ld|$)", "OW"),
        ("ou|ow", "AW"),
        ("o[iy]", "OY"),
        ("ar", "AA R"),
        ("ore?", "AO R"),
        ("[eiu]rr?", "ER"),
        (f"a{_LONG}", "EY"),
        (f"e{_LONG}", "IY"),
        (f"i{_LONG}|i(?=nd$)", "AY"),
        (f"o{_LONG}", "OW"),
        (f"u{_LONG}", "UW"),
        ("(?<=...)e$|(?<=[aeiou].)e$", ""),
        ("e$", "IY"),
        ("^y", "Y"),
        ("(?<=...)y", "IY"),
        ("y", "AY"),
        (f"({_LATER_SYLLABLE})[aeo]|a$|u", "AH"),
        ("a", "AE"),
        ("e", "EH"),
        ("i", "IH"),
        ("o", "AA"),
        *((letter, letter.upper()) for letter in "bdfgklmnprstvwz"),
    ]
]


@cache
def exceptions() -> dict[str, list[str]]:
    """In the file, each line has words that sound alike, a colon, and how they can be said."""
    said: dict[str, list[str]] = {}
    for line in Path(__file__).with_name("exceptions.txt").read_text(encoding="utf-8").splitlines():
        words, variants = line.split(": ")
        said |= dict.fromkeys(words.split(), variants.split(", "))
    return said


def pronunciations(word: str) -> list[str]:
    return exceptions().get(word) or [" ".join(_by_rule(word))]


def _by_rule(word: str) -> list[str]:
    phones, place = [], 0
    while place < len(word):
        match, sounds = next((match, sounds) for rule, sounds in RULES if (match := rule.match(word, place)))
        phones += sounds
        place = match.end()
    return phones
