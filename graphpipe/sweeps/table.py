"""The table that ends a sweep: the swept keys against size, time and errors, as text, CSV and a page."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from graphpipe.columns import aligned
from graphpipe.engine.results import NewFile
from graphpipe.html.charts import Point, bar_chart, scatter_chart
from graphpipe.html.page import Html, page, section, side_by_side, table, tag
from graphpipe.units import short_size

from .job import CSV_NAME, PAGE_NAME, JobResult
from .ranking import Ranking, rank_jobs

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
    "search_seconds": _Figure("search s", "{:.2f}".format),
    "greedy_wer": _Figure("greedy %", "{:.2f}".format),
    "wer": _Figure("WER %", "{:.2f}".format),
    "b_wer": _Figure("B-WER %", "{:.2f}".format),
    "u_wer": _Figure("U-WER %", "{:.2f}".format),
}
# Each slot, and the hotwords, have a column such as CONTACT:recall for each of these.
_OF_EACH_SLOT = {
    "recall": _Figure("recall %", "{:.1f}".format),
    "precision": _Figure("precision %", "{:.1f}".format),
    "false_alarms": _Figure("false alarms", "{:,}".format),
}
_TUNED, _ON_TUNING_SET = "tuned:", "on_tuning_set"


class _Table(NamedTuple):
    """For people."""

    title: str
    head: list[str]
    body: list[list[str]]
    numeric: list[str]


def table_text(jobs: Sequence[JobResult]) -> str:
    rankings = rank_jobs(jobs)
    tables = (aligned([one.head, *one.body], right=one.numeric) for one in _tables(_rows(jobs, rankings)))
    return "\n".join(["\n\n".join(tables), *(f"best: {ranking}" for ranking in rankings)])


def table_files(jobs: Sequence[JobResult]) -> dict[str, NewFile]:
    rankings = rank_jobs(jobs)
    rows = _rows(jobs, rankings)
    texts = {CSV_NAME: _csv_text(rows), PAGE_NAME: _page_text(jobs, rows, rankings)}
    return {name: NewFile.of_text(text) for name, text in texts.items()}


def job_rows(jobs: Sequence[JobResult]) -> list[Row]:
    return _rows(jobs, rank_jobs(jobs))


def _rows(jobs: Sequence[JobResult], rankings: Sequence[Ranking]) -> list[Row]:
    """All have the same columns."""
    ranks = {job.number: "tie" for ranking in rankings for job in ranking.ties}
    ranks |= {ranking.best.number: "best" for ranking in rankings}
    rows = [_job_row(job, ranks.get(job.number)) for job in jobs]
    columns = dict.fromkeys(name for row in rows for name in row)
    return [columns | row for row in rows]


def _job_row(job: JobResult, rank: str | None) -> Row:
    graph, rates, chosen = job.figures("graph"), job.figures("wer"), job.figures("tune").get("best", {})
    tallies = [note.figures for note in job.record.notes if note.topic == "recall"] if job.record else []
    return {
        "job": job.number,
        **job.swept,
        **{name: graph.get(name) for name in ("states", "arcs", "bytes")},
        "seconds": round(job.seconds, 3),
        "search_seconds": job.figures("decode").get("search_seconds"),
        **{name: rates.get(name) for name in ("greedy_wer", "wer", "b_wer", "u_wer", _ON_TUNING_SET)},
        "rank": rank,
        "status": "failed" if job.failed else "ok",
        "error": job.error.partition("\n")[0] or None,
        "folder": job.record and job.record.out,
        **{_TUNED + key: value for key, value in chosen.items() if key != "wer"},
        **{f"{tally['name']}:{name}": tally[name] for tally in tallies for name in _OF_EACH_SLOT},
    }


def _tables(rows: list[Row]) -> list[_Table]:
    """What `tune` chose and the slots' figures stand apart, so that the lines stay short."""
    tuned = [name for name in rows[0] if name.startswith(_TUNED)]
    slots = [name.removesuffix(":recall") for name in rows[0] if name.endswith(":recall")]
    main = [{name: row[name] for name in takewhile("folder".__ne__, row)} for row in rows]
    choices = [
        {"job": row["job"], **{name.removeprefix(_TUNED): row[name] for name in tuned}} for row in rows
    ]
    heard = [
        {"job": row["job"], "list or slot": slot, **{name: row[f"{slot}:{name}"] for name in _OF_EACH_SLOT}}
        for slot in slots
        for row in rows
        if row[f"{slot}:recall"] is not None or row[f"{slot}:false_alarms"]
    ]
    weights = {key: _Figure(f"tuned {key}", "{:g}".format) for key in choices[0] if key != "job"}
    tables = [
        _shown("Jobs", _with_tuning_label(main), _figures_of(rows)),
        _shown("What tune chose", choices, weights) if tuned else None,
        _shown("Slots and hotwords heard", heard, _OF_EACH_SLOT) if heard else None,
    ]
    return list(filter(None, tables))


def _figures_of(rows: list[Row]) -> dict[str, _Figure]:
    """Named for the tuning set if all jobs were scored on theirs."""
    title = "tuning-set WER %" if _all_on_tuning_set(rows) else "WER %"
    return _FIGURES | {"wer": _FIGURES["wer"]._replace(title=title)}


def _with_tuning_label(rows: list[Row]) -> list[Row]:
    """A column says which jobs were scored on their tuning set, unless the WER's title does."""
    is_in_title = _all_on_tuning_set(rows)
    return [
        row | {_ON_TUNING_SET: "yes" if row[_ON_TUNING_SET] and not is_in_title else None} for row in rows
    ]


def _all_on_tuning_set(rows: list[Row]) -> bool:
    return all(row[_ON_TUNING_SET] is not False for row in rows)


def _shown(title: str, rows: list[Row], figures: dict[str, _Figure]) -> _Table:
    """Less the columns that no job has filled."""

    def cell(name: str, value: object) -> str:
        return "" if value is None else figures[name].show(value) if name in figures else str(value)

    names = [name for name in rows[0] if any(row[name] is not None for row in rows)]
    head = [figures[name].title if name in figures else name for name in names]
    body = [[cell(name, row[name]) for name in names] for row in rows]
    return _Table(title, head, body, [figure.title for figure in figures.values()])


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


def _page_text(jobs: Sequence[JobResult], rows: list[Row], rankings: Sequence[Ranking]) -> str:
    main, *further = _tables(rows)
    verdicts = (tag("p", tag("strong", "Best: "), ranking) for ranking in rankings)
    labels = [", ".join(job.swept.values()) or f"job {job.number}" for job in jobs]
    failed = sum(job.failed for job in jobs)
    return page(
        "Sweep",
        f"{len(jobs)} jobs over {', '.join(jobs[0].swept) or 'no key'}; {failed or 'none'} failed.",
        section(main.title, *verdicts, table(main.head, main.body, main.numeric)),
        *(section(one.title, table(one.head, one.body, one.numeric)) for one in further),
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
    title = _figures_of(rows)[name].title
    return section(f"{title} against size", scatter_chart(points, "arcs", title)) if points else None


def _bars(name: str, labels: list[str], rows: list[Row]) -> Html | None:
    bars = [(label, row[name]) for label, row in zip(labels, rows, strict=True) if row[name] is not None]
    title, show = _figures_of(rows)[name]
    return section(title, bar_chart(bars, show)) if bars else None
