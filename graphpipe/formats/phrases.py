"""Lists of phrases, one a line or as a table: hotwords, and the entries of a slot."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from graphpipe.errors import InputError
from graphpipe.kernels.scanning import LINE_FEED, is_separator
from graphpipe.kernels.word_table import WordTable
from graphpipe.letter_case import fold
from graphpipe.parallel import even_spans
from graphpipe.types.arrays import Floats, Ints
from graphpipe.types.symbols import Symbols

from .tables import (
    IS_NUMBER,
    NUMBER,
    Cells,
    Columns,
    Layout,
    Row,
    header_error,
    is_heading,
    is_total,
    own_header,
    read_table,
    refuse_thousands,
    without_totals,
)
from .text import read_text, split_fields

_NUMBER_AFTER_SPACE = re.compile(f" {NUMBER}$")
_IN_CELLS = re.compile("[,;]")
_QUOTED = re.compile(r'(?<![^\t\n])"((?:[^"\t\n]|"")+)"(?=[\t\n])')
_MARKDOWN_FENCE = re.compile(r"^```\w*$", re.MULTILINE)
_SCORE = re.compile(r" :[^ \n]")
RESERVED = re.compile(r"(?<![^ ])(?:<(?:eps|/?s)>|#[0-9]+)(?![^ ])")
_IN_PIECES = "marks a phrase that is already cut into pieces"
# Each pattern begins with a plain character, which keeps the search of a long list quick.
_NOT_WORDS = {
    r"<(?<![^ \n]<)(?:eps|/?s)>(?=[ \n])": "is a reserved symbol",
    rf"#(?<![^ \n]#){NUMBER}(?=[ \n])": "is a threshold or a disambiguation symbol",
    rf"/(?<![0-9]/) ?{NUMBER} ?/(?=\n)": "is a keyword spotter's threshold",
    r"@(?<= @)[^ \n]+": "is a keyword spotter's display text",
    rf":(?<![^ \n]:){NUMBER}(?=[ \n])": "is a score that does not follow a phrase",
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
    written: tuple[str, ...] = ()  # empty, or by phrase: its written form or id, or "" if it has none

    def __len__(self) -> int:
        return len(self.lines)

    def text_of(self, phrase: int) -> str:
        word_ids = self.word_ids[self.offsets[phrase] : self.offsets[phrase + 1]]
        return " ".join(self.words.names[word] for word in word_ids.tolist())


def read_phrases(path: Path, weighted: bool | None, option: str, layout: Layout = None) -> PhraseList:
    """`option` is the config key by which users set `weighted`. Beside it, `columns` sets the layout.

    With True each line ends in a weight, and with False none does. With None, a weight is what follows a
    tab (`new york<TAB>3`) or a colon (`new york :3`), so that `route 66` stays a phrase.
    """
    text = read_text(path)
    if layout is not False and "```" in text:
        text = _MARKDOWN_FENCE.sub("", text)
    if layout is None and weighted is None:
        layout = "nemo" if _is_nemo_list(text) else own_header(text)
    if layout == "nemo":
        return _of_rows(path, _nemo_rows(text))
    columns = layout or Columns()
    if (skip := min(columns.skip or 0, len(text))) > 0:
        text = "\n" * skip + "".join(text.split("\n", skip)[skip:])
    if (columns.spoken, columns.written, columns.count) != (None, None, None):
        return _of_rows(path, read_table(path, text, columns, _beside(option)))
    return _of_lines(path, _tidy(text), weighted, option, None if layout is False else columns)


def _of_lines(
    path: Path, text: str, weighted: bool | None, option: str, columns: Columns | None
) -> PhraseList:
    """Without `columns`, nothing in the file is taken for part of a table."""
    layout_option = _beside(option)
    if columns and '"' in text:
        text = _tidy(_QUOTED.sub(lambda cell: cell[1].replace('""', '"'), text))
    lines = text.split("\n")
    numbers: Ints = np.flatnonzero(np.fromiter(map(bool, lines), bool, len(lines))) + 1
    lines = list(filter(None, lines))
    if lines and columns:
        _refuse_table(path, lines, int(numbers[0]), weighted, columns, layout_option)
        lines, numbers = _without_total_line(path, lines, numbers, columns.total, layout_option)
    weights = np.full(len(lines), np.nan)
    if weighted or (weighted is None and ("\t" in text or _SCORE.search(text))):
        lines, weights = _split_off_weights(path, lines, numbers, weighted, option)
        if columns and "." in text:
            typed = [line.rpartition("\t")[2] for line in text.split("\n")]
            refuse_thousands(path, [each for each in enumerate(typed, 1) if IS_NUMBER.fullmatch(each[1])])
    elif weighted is None and len(lines) > 1:
        _refuse_unmarked_weights(path, lines, int(numbers[0]), option)
    if lines and columns and columns.skip is None and _has_title(lines, numbers, weights):
        raise header_error(path, int(numbers[0]), lines[0], layout_option)
    return _numbered(path, lines, weights, numbers)


def _beside(option: str) -> str:
    return re.sub("[^.]*$", "columns", option, count=1)


def _of_rows(path: Path, rows: list[Row]) -> PhraseList:
    lines, spoken, written, weights = zip(*rows, strict=True) if rows else ((),) * 4
    for row in rows:
        if reserved := RESERVED.search(row.written):
            raise InputError(path, row.line, f"{reserved[0]!r} is a reserved symbol.", "Write it otherwise.")
    phrases = _numbered(path, spoken, np.array(weights, float), np.array(lines, np.int64))
    return replace(phrases, written=written if any(written) else ())


def _numbered(path: Path, phrases: Sequence[str], weights: Floats, numbers: Ints) -> PhraseList:
    text = _tidy("\n".join(phrases).replace("\t", " "))
    _refuse_other_fields(path, text, numbers)
    return PhraseList(*number_phrases(text if phrases else ""), weights, numbers)


def _is_nemo_list(text: str) -> bool:
    """Words such as `new_york` have underscores too, but do not say their first part again."""
    rows = (
        [fold(line).replace(" ", "").split("_") for line in text.split("\n") if line.strip()]
        if "_" in text
        else []
    )
    return all(len(row) > 1 for row in rows) and any(row[0] in row[1:] for row in rows)


def _nemo_rows(text: str) -> list[Row]:
    rows = []
    for number, line in enumerate(text.split("\n"), 1):
        if forms := [form for field in line.split("_") if (form := " ".join(split_fields(field)))]:
            rows += [Row(number, spoken, forms[0]) for spoken in forms[1:] or forms]
    return rows


def _tidy(text: str) -> str:
    """End each line, with no blanks at its edges. A run of blanks becomes one: a tab if it holds any."""
    text = f"\n{text}\n"
    for untidy, tidy in [("  ", " "), (" \t", "\t"), ("\t ", "\t"), ("\t\t", "\t")]:
        while tidy in text and untidy in text:  # one character is much quicker to look for
            text = text.replace(untidy, tidy)
    for untidy in (" \n", "\n ", "\t\n", "\n\t"):
        text = text.replace(untidy, "\n")
    return text[1:]


def _refuse_table(
    path: Path, lines: list[str], first_line: int, weighted: bool | None, columns: Columns, option: str
) -> None:
    """Which column has the phrases, and whether a header stands above it, only the user can say."""
    in_cells = sum(map(bool, map(_IN_CELLS.search, lines)))
    is_csv = ".csv" in map(str.lower, path.suffixes) and (in_cells or columns.skip is None)
    if weighted is None and (is_csv or 2 * in_cells > len(lines) > 1):
        raise InputError(
            path,
            first_line,
            f"this looks like a CSV file, which begins {lines[0][:60]!r}.",
            f"{_name_columns(option)} If each whole line is a phrase, set {option}=false.",
        )


def _name_columns(option: str) -> str:
    return (
        f"Name the column of phrases in {option}.spoken, by its header or its number from 1, and any others "
        f"in {option}.written and {option}.count."
    )


def _without_total_line(
    path: Path, lines: list[str], numbers: Ints, has_total: bool | None, option: str
) -> tuple[list[str], Ints]:
    label, _, count = lines[-1].partition("\t")
    if not (has_total or (count and is_total(label))):
        return lines, numbers
    table = [Cells(number, line.split("\t")) for number, line in zip(numbers.tolist(), lines, strict=True)]
    table = without_totals(path, table, has_total, option)
    return ["\t".join(row.cells) for row in table], np.array([row.line for row in table], np.int64)


def _refuse_unmarked_weights(path: Path, lines: list[str], first_line: int, option: str) -> None:
    rows = lines[1:] if len(lines) > 2 else lines  # the first may be a title
    if all(map(_NUMBER_AFTER_SPACE.search, rows)):
        cause = "the lines end in a number, which may be a weight or the phrase's last word."
        remedy = f"Set {option}=true if these are weights, or set {option}=false if they are words."
        raise InputError(path, first_line, cause, remedy)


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
        if not (phrase and IS_NUMBER.fullmatch(number) and math.isfinite(weight := float(number))):
            raise InputError(
                path,
                int(numbers[index]),
                f"the weight {field[:40]!r} is not a number."
                if phrase
                else "a phrase or its weight is missing.",
                f"Write a phrase, a tab and a number such as 2.5, or set {option}=false if all are words.\n"
                f"Is it a table? {_name_columns(_beside(option))}",
            )
        if "\t" in phrase and not weighted:
            remedy = _name_columns(_beside(option))
            raise InputError(path, int(numbers[index]), "this line has more than two columns.", remedy)
        phrases.append(phrase)
        weights.append(weight)
    return phrases, np.array(weights)


def _has_title(phrases: list[str], numbers: Ints, weights: Floats) -> bool:
    """A usual heading, first lines that alone have no weight, or a first line that alone is set off."""
    unweighted = np.isnan(weights)
    count, gaps = int(unweighted.sum()), np.flatnonzero(np.diff(numbers) > 1) + 1
    return (
        (len(phrases) > 1 and bool(unweighted[0]) and is_heading(phrases[0]))
        or (0 < count < len(phrases) - count and bool(unweighted[:count].all()))
        or (len(phrases) > 3 and bool(unweighted[0]) and gaps.tolist() == [1])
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


def number_phrases(text: str) -> tuple[Symbols, Ints, Ints]:
    """The words of tidy lines, where each line's begin, and their ids."""
    content = np.frombuffer(bytearray(text, "utf-8"), np.uint8)
    bounds = np.append(0, np.flatnonzero(is_separator(content)) + 1)
    table, word_ids = WordTable.empty(), np.empty(len(bounds) - 1, np.int32)
    for begin, end in even_spans(0, len(word_ids)):
        block = content[bounds[begin] : bounds[end]]
        table = table.with_room(end - begin, len(block))
        word_ids[begin:end] = table.add(block)
    offsets = np.append(0, np.flatnonzero(content[bounds[1:] - 1] == LINE_FEED) + 1)
    return Symbols(tuple(table.names())), offsets, word_ids
