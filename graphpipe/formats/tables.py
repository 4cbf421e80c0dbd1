"""Lists as spreadsheets save them: CSV or TSV, with a title, a header, further columns and a total."""

import csv
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from io import StringIO
from pathlib import Path
from typing import Any, Literal, NamedTuple, cast

from graphpipe.errors import InputError
from graphpipe.letter_case import fold
from graphpipe.notes import examples, note

NUMBER = r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
IS_NUMBER = re.compile(NUMBER)
BLANKS = re.compile("[ \t\r\n]+")
# In the order in which they are preferred: the later ones also stand inside phrases and numbers.
_SEPARATORS = "\t;,|"
_HEAD_ROWS = 50
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}\.[0-9]{3}")
# A header with these names needs no option.
_OWN_NAMES = {"spoken": "spoken", "phrase": "spoken", "hotword": "spoken", "written": "written"}
_OWN_NAMES |= dict.fromkeys(("count", "weight", "boost"), "count")
_HEADING = re.compile(
    r"((full|first|last|display)[ _]?)?names?|(phrase|hotword|keyword|contact|word|term|title)s?"
    "|spoken|written|city|cities|姓名|名称|热词"
)
_TOTAL = re.compile(r"((grand|sub)[ -]?)?(totals?|sum|summe|gesamt|合计|总计|小计) ?:?")


@dataclass(frozen=True)
class Columns:
    """Where a table has what. A column is its name in the header, or its number from 1."""

    spoken: int | str | None = None
    written: int | str | None = None
    count: int | str | None = None
    skip: int | None = None  # the lines above the first entry, where no column is named
    total: bool | None = None  # whether the last row is a total


# False stands for a list that is no table, and `nemo` for the lines `written_spoken_spoken`.
Layout = Columns | Literal[False, "nemo"] | None


def layout_of(given: Any) -> Layout:
    """From a config or a program. A ValueError says what is wrong."""
    if given is None or given is False or given == "nemo" or isinstance(given, Columns):
        return cast(Layout, given)
    kinds: dict[str, Any] = {field.name: field.type for field in fields(Columns)}
    if not isinstance(given, Mapping) or not all(name in kinds for name in given):
        raise ValueError(f"it should be false, nemo, or a mapping with some of {', '.join(kinds)}")
    for name, value in given.items():
        if not isinstance(value, kinds[name]):
            raise ValueError(f"{name} cannot be {value!r:.60}")
    return Columns(**given)


class Row(NamedTuple):
    line: int
    spoken: str
    written: str = ""
    weight: float = math.nan


class Cells(NamedTuple):
    line: int
    cells: list[str]

    def at(self, place: int | None) -> str:
        return self.cells[place] if place is not None and place < len(self.cells) else ""


def own_header(text: str) -> Columns | None:
    """The columns of a table whose header has two names such as `spoken`, `written` and `count`."""
    for line in _first_lines(text):
        names = (fold(cell.strip(' "')) for cell in re.split(f"[{_SEPARATORS}]", line))
        roles: dict[str, Any] = {_OWN_NAMES[name]: name for name in names if name in _OWN_NAMES}
        if len(roles) > 1:
            return Columns(**roles)
    return None


def _first_lines(text: str) -> list[str]:
    return re.findall(".+", text[: 1 << 16])[:_HEAD_ROWS]


def refuse_thousands(path: Path, weights: Sequence[tuple[int, str]]) -> None:
    """Beside whole numbers, 1.200 may be twelve hundred. `weights` has each line, and its number as typed."""
    with_point = [(line, field) for line, field in weights if "." in field]
    if 0 < len(with_point) < len(weights) and all(_THOUSANDS.fullmatch(field) for _, field in with_point):
        line, field = with_point[0]
        remedy = f"Write {field.replace('.', '')} or {field}0."
        raise InputError(path, line, f"the point in {field} may mark thousands or decimals.", remedy)


def is_heading(text: str) -> bool:
    return bool(_HEADING.fullmatch(fold(text)))


def is_total(label: str) -> bool:
    return bool(_TOTAL.fullmatch(fold(label)))


def _adds_up(weights: Sequence[float]) -> bool:
    """Whether the last is the sum of the others."""
    others = [weight for weight in weights[:-1] if not math.isnan(weight)]
    return len(others) > 1 and math.isclose(sum(others), weights[-1], rel_tol=1e-6)


def read_table(path: Path, text: str, columns: Columns, option: str) -> list[Row]:
    """`option` is how users set `columns`, for messages. Without a spoken form, the written one is said."""
    chosen = (columns.spoken, columns.written, columns.count)
    if any(isinstance(column, int) and column < 1 for column in chosen):
        raise InputError(path, None, f"{option} has a number that is too low.", "Columns count from 1.")
    names = [fold(_tidy(column)) for column in chosen if isinstance(column, str)]
    table = _parse(path, text, _separator(text, names))
    header: list[str] = []
    if names:
        header, table = _below_header(path, table, names, option)
    places = [_place(column, header) for column in chosen]
    if columns.spoken is None and columns.written is None:
        places[0] = 0
    if not names and columns.skip is None:
        _refuse_unnamed_header(path, table, option)
    _check_widths(path, table, header, places, option)
    table = without_totals(path, table, columns.total, option)
    rows = [_row(path, cells, places) for cells in table if not _repeats(header, cells.cells)]
    refuse_thousands(path, [(row.line, count) for row in table if (count := row.at(places[2]))])
    if empty := [str(row.line) for row in rows if not row.spoken]:
        note("list", f"{len(empty):,} rows have no phrase and are passed over: lines {examples(empty)}")
    return [row for row in rows if row.spoken]


def _repeats(header: list[str], cells: list[str]) -> bool:
    return len(cells) == len(header) and fold(cells[0]) == header[0] and list(map(fold, cells)) == header


def _tidy(cell: str) -> str:
    if "  " in cell or not cell.isprintable():
        cell = BLANKS.sub(" ", cell.replace("\xa0", " "))
    return cell.strip(" ")


def _separator(text: str, names: list[str]) -> str:
    """The one that shows the header, or else that splits the most rows."""
    head = _first_lines(text)

    def fit(separator: str) -> int:
        rows = [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in head]
        if not names:
            return sum(len(row) > 1 for row in rows)
        known = [sum(fold(_tidy(cell)) in names for cell in row) for row in rows]
        return max(
            (count << 16 | len(row) for count, row in zip(known, rows, strict=True) if count), default=0
        )

    best = max(_SEPARATORS, key=fit)
    # A comma in a few phrases does not make a table of them.
    return best if names or 2 * fit(best) > len(head) else "\t"


def _parse(path: Path, text: str, separator: str) -> list[Cells]:
    # Strict, so that an unclosed quote does not take in the rows after it. No blank may then follow one.
    text = re.sub(f'" +(?=[{separator}\n])', '"', text)
    reader = csv.reader(StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    table, line = [], 1
    try:
        for record in reader:
            cells = list(map(_tidy, record))
            while cells and not cells[-1]:
                cells.pop()
            if cells and not (line == 1 and cells[0].startswith("sep=")):
                table.append(Cells(line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(path, line, f"this is no row of a table: {error}.", "Check its quotes.") from error
    return table


def _below_header(
    path: Path, table: list[Cells], names: list[str], option: str
) -> tuple[list[str], list[Cells]]:
    """Whatever stands above the header is a title. So is one cell, where a wider row has the name too."""
    found = [at for at, row in enumerate(table[:_HEAD_ROWS]) if set(map(fold, row.cells)).issuperset(names)]
    if not found:
        widest = max(table[:_HEAD_ROWS], key=lambda row: len(row.cells), default=Cells(1, []))
        cause = f"no header has the columns {examples(names)}. This row has: {examples(widest.cells):.200}."
        remedy = f"In {option}, give each column's name in the header, or its number from 1."
        raise InputError(path, widest.line, cause, remedy)
    at = next((at for at in found if len(table[at].cells) > 1), found[0])
    header = list(map(fold, table[at].cells))
    if twice := [name for name in names if header.count(name) > 1]:
        remedy = f"In {option}, give its number from 1."
        raise InputError(path, table[at].line, f"two columns are called {twice[0]}.", remedy)
    return header, table[at + 1 :]


def _place(column: int | str | None, header: list[str]) -> int | None:
    if isinstance(column, str):
        return header.index(fold(_tidy(column)))
    return None if column is None else column - 1


def _refuse_unnamed_header(path: Path, table: list[Cells], option: str) -> None:
    if len(table) < 2:
        return
    first, below = table[0], table[1:_HEAD_ROWS]
    heads_numbers = any(
        cell and not IS_NUMBER.fullmatch(cell) and all(IS_NUMBER.fullmatch(row.at(place)) for row in below)
        for place, cell in enumerate(first.cells)
    )
    is_title = len(first.cells) == 1 and all(len(row.cells) > 1 for row in below[1:] or below)
    if heads_numbers or is_title or any(map(is_heading, first.cells)):
        raise header_error(path, first.line, examples(first.cells), option)


def header_error(path: Path, line: int, text: str, option: str) -> InputError:
    return InputError(
        path,
        line,
        f"{text[:60]!r} may be a title or a header, or an entry.",
        f"Name a header's column in {option}.spoken, or set {option}.skip to the number of lines above the "
        "first entry, which may be 0.",
    )


def _check_widths(
    path: Path, table: list[Cells], header: list[str], places: list[int | None], option: str
) -> None:
    width = max((len(row.cells) for row in table), default=0)
    if table and not header and (last := max(place or 0 for place in places)) >= width:
        raise InputError(path, None, f"no row has a column {last + 1}.", f"Check the numbers in {option}.")
    if header and (wide := next((row for row in table if len(row.cells) > len(header)), None)):
        cause = f"this row has {len(wide.cells)} cells, and the header {len(header)}."
        raise InputError(path, wide.line, cause, "Put a cell that holds the separator in double quotes.")


def without_totals(path: Path, table: list[Cells], has_total: bool | None, option: str) -> list[Cells]:
    """A total is known by its label, together with a column that it is the sum of."""

    def is_labelled(row: Cells) -> bool:
        return is_total(next(filter(None, row.cells)))

    if not table or has_total is False or not (has_total or is_labelled(table[-1])):
        return table
    rows, last = [row for row in table[:-1] if not is_labelled(row)], table[-1]
    numbers = ([_number(row.at(place)) for row in (*rows, last)] for place in range(len(last.cells)))
    if not has_total and not any(map(_adds_up, numbers)):
        remedy = f"Set {option}.total=true to leave it out, or {option}.total=false to keep it."
        raise InputError(
            path, last.line, f"{examples(last.cells)[:60]!r} may be a total or an entry.", remedy
        )
    note("list", f"line {last.line} is a total, and no entry")
    return rows


def _number(cell: str) -> float:
    return float(cell) if IS_NUMBER.fullmatch(cell) else math.nan


def _row(path: Path, cells: Cells, places: list[int | None]) -> Row:
    spoken, written, count = map(cells.at, places)
    weight = _number(count) if spoken or written else math.nan
    if count and (spoken or written) and not math.isfinite(weight):
        remedy = "Write it like 1200 or 2.5, with no unit and no mark between the thousands."
        raise InputError(path, cells.line, f"the weight {count[:40]!r} is not a number.", remedy)
    return Row(cells.line, spoken or written, written if spoken else "", weight)
