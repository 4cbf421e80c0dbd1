"""The frame of a page, and the blocks that fill it."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from .markup import Html, join, tag

_HEAD = Html(
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
)


def page(title: str, subtitle: object, *blocks: Html | None) -> str:
    """A whole document, which runs no script and loads nothing."""
    style = Html(Path(__file__).with_name("style.css").read_text(encoding="utf-8"))
    header = tag("header", tag("p", "graphpipe", class_="brand"), tag("h1", title), tag("p", subtitle))
    head = tag("head", _HEAD, tag("title", f"{title} · graphpipe"), tag("style", style))
    return f"<!DOCTYPE html>\n{tag('html', head, tag('body', header, tag('main', *blocks)), lang='en')}\n"


def section(title: str, *parts: object) -> Html:
    return tag("section", tag("h2", title), *parts)


def side_by_side(*blocks: Html | None) -> Html:
    """Blocks in a row, or one below the other on a narrow screen."""
    return tag("div", *blocks, class_="columns")


def folded(summary: str, *parts: object) -> Html:
    return tag("details", tag("summary", summary), *parts)


def remark(*parts: object) -> Html:
    return tag("p", *parts, class_="remark")


def tiles(figures: Iterable[tuple[str, str, str]]) -> Html:
    """Headline figures, each as its name, its value and a remark."""
    boxes = (
        tag("div", tag("span", name), tag("strong", value), tag("small", comment))
        for name, value, comment in figures
    )
    return tag("div", *boxes, class_="tiles")


def table(
    head: Sequence[str],
    rows: Iterable[Sequence[object]],
    numeric: Collection[str] = (),
    marked: int | None = None,
) -> Html:
    """The columns named in `numeric` are set to the right, and the row numbered `marked` stands out."""
    kinds = ["number" if name in numeric else None for name in head]

    def line(cell: str, values: Sequence[object], kind: str | None = None) -> Html:
        cells = (tag(cell, value, class_=own) for value, own in zip(values, kinds, strict=True))
        return join(tag("tr", *cells, class_=kind), "\n")

    body = (line("td", row, "marked" if index == marked else None) for index, row in enumerate(rows))
    return tag("div", tag("table", tag("thead", line("th", head)), tag("tbody", *body)), class_="scroll")
