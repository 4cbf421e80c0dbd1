"""Lists of phrases, one a line and perhaps with a weight: hotwords, and the entries of a slot."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from graphpipe.errors import InputError
from graphpipe.notes import examples, note
from graphpipe.types.arrays import Floats, Ints
from graphpipe.types.symbols import Symbols

from .text import read_text

_NUMBER = r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_IS_NUMBER = re.compile(_NUMBER)
_NUMBER_AFTER_SPACE = re.compile(f" {_NUMBER}$")
_NUMBER_AFTER_COMMA = re.compile(f"[,;] ?{_NUMBER}$")
_SCORE = re.compile(r" :[^ \n]")
_IN_PIECES = "marks a phrase that is already cut into pieces"
# Each pattern begins with a plain character, which keeps the search of a long list quick.
_NOT_WORDS = {
    r"<(?<![^ \n]<)(?:eps|/?s)>(?=[ \n])": "is a reserved symbol",
    rf"#(?<![^ \n]#){_NUMBER}(?=[ \n])": "is a threshold or a disambiguation symbol",
    rf"/(?<![0-9]/) ?{_NUMBER} ?/(?=\n)": "is a keyword spotter's threshold",
    r"@(?<= @)[^ \n]+": "is a keyword spotter's display text",
    rf":(?<![^ \n]:){_NUMBER}(?=[ \n])": "is a score that does not follow a phrase",
    "▁": _IN_PIECES,
    r"@(?<=[^ \n@]@)@(?= )": _IN_PIECES,
    r"#(?<= #)#(?=[^ \n#])": _IN_PIECES,
    r"\|(?<=(?<![^ \n])[^ \n] \|)(?=[ \n])": _IN_PIECES,  # after a single letter
}


@dataclass(frozen=True)
class PhraseList:
    """Phrase i is the words `word_ids[offsets[i]:offsets[i + 1]]`. None is empty; one may stand twice."""

    words: Symbols  # in the order in which they first appear
    offsets: Ints  # int64
    word_ids: Ints  # int32
    weights: Floats  # float64: as written, of any sign, and NaN where the line has none
    lines: Ints  # each phrase's line in the file, from 1

    def __len__(self) -> int:
        return len(self.lines)

    def text_of(self, phrase: int) -> str:
        word_ids = self.word_ids[self.offsets[phrase] : self.offsets[phrase + 1]]
        return " ".join(self.words.names[word] for word in word_ids.tolist())


def read_phrases(path: Path, weighted: bool | None, option: str) -> PhraseList:
    """Read a list. `option` is the config key by which users set `weighted`, for messages.

    With True each line ends in a weight, and with False none does. With None, a weight is what follows a
    tab (`new york<TAB>3`) or a colon (`new york :3`), so that `route 66` stays a phrase.
    """
    text = _tidy(read_text(path))
    lines = text.split("\n")
    numbers = np.flatnonzero(np.fromiter(map(bool, lines), bool, len(lines))) + 1
    lines = list(filter(None, lines))
    weights = np.full(len(lines), np.nan)
    if weighted or (weighted is None and ("\t" in text or _SCORE.search(text))):
        lines, weights = _split_off_weights(path, lines, numbers, weighted, option)
    elif weighted is None and len(lines) > 1:
        _refuse_unmarked_weights(path, lines, int(numbers[0]), option)
    _warn_of_title(lines, weights)
    text = _tidy("\n".join(lines).replace("\t", " "))
    _refuse_other_fields(path, text, numbers)
    return PhraseList(*number_words(text if lines else ""), weights, numbers)


def _tidy(text: str) -> str:
    """End each line, with no blanks at its edges. A run of blanks becomes one: a tab if it holds any."""
    text = f"\n{text}\n"
    for untidy, tidy in [("  ", " "), (" \t", "\t"), ("\t ", "\t"), ("\t\t", "\t")]:
        while untidy in text:
            text = text.replace(untidy, tidy)
    for untidy in (" \n", "\n ", "\t\n", "\n\t"):
        text = text.replace(untidy, "\n")
    return text[1:]


def _refuse_unmarked_weights(path: Path, lines: list[str], first_line: int, option: str) -> None:
    rows = lines[1:] if len(lines) > 2 else lines  # the first may be a title
    if all(map(_NUMBER_AFTER_COMMA.search, rows)):
        cause = "the lines end in a comma or a semicolon and a number, like a CSV file."
        remedy = "Put a tab between each phrase and its weight"
    elif all(map(_NUMBER_AFTER_SPACE.search, rows)):
        cause = "the lines end in a number, which may be a weight or the phrase's last word."
        remedy = f"Set {option}=true if these are weights"
    else:
        return
    raise InputError(path, first_line, cause, f"{remedy}, or set {option}=false if they are words.")


def _split_off_weights(
    path: Path, lines: list[str], numbers: Ints, weighted: bool | None, option: str
) -> tuple[list[str], Floats]:
    phrases, weights = [], []
    for index, line in enumerate(lines):
        phrase, _, field = line.rpartition("\t")
        if not phrase:
            phrase, _, field = line.rpartition(" ")
            if not weighted and not (phrase and field.startswith(":") and field[1:]):
                phrases.append(line)
                weights.append(math.nan)
                continue
        number = field.removeprefix(":")
        if not (phrase and _IS_NUMBER.fullmatch(number) and math.isfinite(weight := float(number))):
            raise InputError(
                path,
                int(numbers[index]),
                f"the weight {field[:40]!r} is not a number."
                if phrase
                else "a phrase or its weight is missing.",
                f"Write a phrase, a tab and a number such as 2.5, or set {option}=false if all are words.",
            )
        if "\t" in phrase and not weighted:
            remedy = (
                f"Keep only the phrase and its weight, or set {option}=true if all but the last are words."
            )
            raise InputError(path, int(numbers[index]), "this line has more than two columns.", remedy)
        phrases.append(phrase)
        weights.append(weight)
    return phrases, np.array(weights)


def _warn_of_title(phrases: list[str], weights: Floats) -> None:
    """A title cannot be told from a phrase without a weight, so it stays."""
    count = int(np.isnan(weights).sum())
    if 0 < count < len(phrases) - count and np.isnan(weights[:count]).all():
        note(
            "warning", f"read as phrases, but perhaps a title above the weights: {examples(phrases[:count])}"
        )


def _refuse_other_fields(path: Path, text: str, numbers: Ints) -> None:
    found = [(match, what) for pattern, what in _NOT_WORDS.items() if (match := re.search(pattern, text))]
    if found:
        match, what = min(found, key=lambda pair: pair[0].start())
        raise InputError(
            path,
            int(numbers[text.count("\n", 0, match.start())]),
            f"{match.group()[:40]!r} {what}.",
            "A line holds a phrase in whole words, and at most a weight.",
        )


def number_words(text: str) -> tuple[Symbols, Ints, Ints]:
    fields = text.replace("\n", " ").split(" ")[:-1]
    words = Symbols(tuple(dict.fromkeys(fields)))
    characters = np.frombuffer(text.encode(), np.uint8)
    after_words = characters[(characters == ord(" ")) | (characters == ord("\n"))]
    offsets = np.concatenate([[0], np.flatnonzero(after_words == ord("\n")) + 1])
    return words, offsets, np.fromiter(map(words.ids.__getitem__, fields), np.int32, len(fields))
