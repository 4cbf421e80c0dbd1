"""The table that ends a sweep: the swept keys against size, time and WER, as text, CSV and a page."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from graphpipe.columns import aligned
from graphpipe.engine.results import NewFile
from graphpipe.html.charts import Point, bar_chart, scatter_chart
from graphpipe.html.page import Html, page, section, side_by_side, table
from graphpipe.units import short_size

from .job import CSV_NAME, PAGE_NAME, JobResult

Row = dict[str, Any]


class _Figure(NamedTuple):
    title: str
    show: Callable[[Any], str]


# By their columns in the CSV file, which holds the bare numbers.
_FIGURES = {
    "states": _Figure("states", "{:,}".format),
    "arcs": _Figure("arcs", "{:,}".format),
    "bytes": _Figure("size", short_size),
    "seconds": _Figure("seconds", "{:.2f}".format),
    "wer": _Figure("WER %", "{:.2f}".format),
}


def table_text(jobs: Sequence[JobResult]) -> str:
    head, body = _shown([job_row(job) for job in jobs])
    return aligned([head, *body], right=[figure.title for figure in _FIGURES.values()])


def table_files(jobs: Sequence[JobResult]) -> dict[str, NewFile]:
    rows = [job_row(job) for job in jobs]
    return {CSV_NAME: NewFile.of_text(_csv_text(rows)), PAGE_NAME: NewFile.of_text(_page_text(jobs, rows))}


def job_row(job: JobResult) -> Row:
    graph = job.record.figures("graph") if job.record else {}
    return {
        "job": job.number,
        **job.swept,
        **{name: graph.get(name) for name in ("states", "arcs", "bytes")},
        "seconds": round(job.seconds, 3),
        "wer": job.record.figures("wer").get("wer") if job.record else None,
        "status": "failed" if job.failed else "ok",
        "error": job.error.partition("\n")[0] or None,
        "folder": job.record and job.record.out,
    }


def _shown(rows: list[Row]) -> tuple[list[str], list[list[str]]]:
    """The head and the body for people, less the columns that no job has filled."""

    def cell(name: str, value: object) -> str:
        return "" if value is None else _FIGURES[name].show(value) if name in _FIGURES else str(value)

    names = [name for name in rows[0] if name != "folder" and any(row[name] is not None for row in rows)]
    head = [_FIGURES[name].title if name in _FIGURES else name for name in names]
    return head, [[cell(name, row[name]) for name in names] for row in rows]


def _csv_text(rows: list[Row]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(_inert, cells) for cells in [rows[0], *map(dict.values, rows)])
    # Without the mark, Excel reads other letters in a local encoding.
    return ("" if text.getvalue().isascii() else "\ufeff") + text.getvalue()


def _inert(cell: object) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    text = "" if cell is None else str(cell)
    is_number = re.fullmatch(r"[-+]?[\d.]+(e[-+]?\d+)?", text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) and not is_number else text


def _page_text(jobs: Sequence[JobResult], rows: list[Row]) -> str:
    head, body = _shown(rows)
    labels = [", ".join(job.swept.values()) or f"job {job.number}" for job in jobs]
    failed = sum(job.failed for job in jobs)
    return page(
        "Sweep",
        f"{len(jobs)} jobs over {', '.join(jobs[0].swept) or 'no key'}; {failed or 'none'} failed.",
        section("Jobs", table(head, body, numeric=[figure.title for figure in _FIGURES.values()])),
        _trade_off(labels, rows),
        side_by_side(*(_bars(name, labels, rows) for name in ("bytes", "seconds", "wer"))),
    )


def _trade_off(labels: list[str], rows: list[Row]) -> Html | None:
    name = "wer" if any(row["wer"] is not None for row in rows) else "seconds"
    points = [
        Point(row["arcs"], row[name], label, mark=str(row["job"]))
        for label, row in zip(labels, rows, strict=True)
        if row["arcs"] is not None and row[name] is not None
    ]
    title = _FIGURES[name].title
    return section(f"{title} against size", scatter_chart(points, "arcs", title)) if points else None


def _bars(name: str, labels: list[str], rows: list[Row]) -> Html | None:
    bars = [(label, row[name]) for label, row in zip(labels, rows, strict=True) if row[name] is not None]
    title, show = _FIGURES[name]
    return section(title, bar_chart(bars, show)) if bars else None
