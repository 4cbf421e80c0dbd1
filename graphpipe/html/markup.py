"""Builds HTML and SVG so that text stays text: whatever is not already Html is escaped."""

import re

# Control characters and lone surrogates, which XML forbids and UTF-8 cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff\ufffe\uffff]")


class Html(str):
    """Markup that is placed in a page as it is."""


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
