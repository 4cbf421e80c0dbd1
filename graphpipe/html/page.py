"""A page and the blocks that fill it. Text stays text: whatever is not already Html is escaped."""

import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

# Control characters and lone surrogates, which XML forbids and UTF-8 cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff\ufffe\uffff]")


class Html(str):
    """Markup that is placed in a page as it is."""


_HEAD = Html(
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
)


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text)


def join(*parts: object) -> Html:
    """The parts one after another. None is left out."""
    return Html("".join(_markup_of(part) for part in parts if part is not None))


def tag(name: str, /, *children: object, **attributes: object) -> Html:
    """An element. Write `class_` for `class` and `text_anchor` for `text-anchor`; None sets nothing."""
    settings = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{_markup_of(value)}"'
        for key, value in attributes.items()
        if value is not None
    )
    return Html(f"<{name}{settings}>{join(*children)}</{name}>")


def _markup_of(part: object) -> str:
    if isinstance(part, Html):
        return part
    text = f"{part:.5g}" if isinstance(part, float) else printable(str(part))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace('"', "&quot;")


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


def table(head: Sequence[str], rows: Iterable[Sequence[object]], numeric: Collection[str] = ()) -> Html:
    """The columns named in `numeric` are set to the right."""
    kinds = ["number" if name in numeric else None for name in head]

    def line(cell: str, values: Sequence[object]) -> Html:
        cells = (tag(cell, value, class_=own) for value, own in zip(values, kinds, strict=True))
        return join(tag("tr", *cells), "\n")

    body = (line("td", row) for row in rows)
    return tag("div", tag("table", tag("thead", line("th", head)), tag("tbody", *body)), class_="scroll")
