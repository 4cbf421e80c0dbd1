"""Writes Graphviz's language, and has the Graphviz inside pygraphviz turn it into SVG."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from graphpipe.errors import GraphpipeError
from graphpipe.html.page import printable

INK, FAINT = "#1a2233", "#7b869a"
# Outlines and fills.
BLUE, GREEN, AMBER, GREY = (
    ("#3560e0", "#ebf0fe"),
    ("#0f7a4d", "#e0f5ea"),
    ("#a86400", "#fff1d6"),
    (FAINT, "#f4f6fa"),
)

_FONT = "Helvetica,Arial,sans-serif"
# Longer labels are cut: Graphviz gives up on very wide nodes.
_MAX_LINE = 80
_STDERR = 2


def digraph(caption: str, direction: str, statements: Iterable[str]) -> str:
    lines = [
        statement(
            "graph",
            label=f"{caption}\n ",
            labelloc="t",
            rankdir=direction,
            fontname=_FONT,
            fontsize=12,
            fontcolor=INK,
            pad=0.2,
            nodesep=0.25,
            ranksep=0.35,
        ),
        statement("node", shape="box", style="rounded,filled", fontname=_FONT, fontsize=11, fontcolor=INK),
        statement("edge", color=FAINT, arrowsize=0.7, fontname=_FONT, fontsize=10, fontcolor=INK),
        *statements,
    ]
    return "digraph graphpipe {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def statement(subject: str, **attributes: object) -> str:
    """`subject` is a node's number, or two with an arrow. Users' text goes only into attributes."""
    settings = ", ".join(f"{name}={_quoted(str(value))}" for name, value in attributes.items())
    return f"{subject} [{settings}]"


def _quoted(text: str) -> str:
    lines = (
        line if len(line) <= _MAX_LINE else f"{line[:_MAX_LINE]}…" for line in printable(text).split("\n")
    )
    # Graphviz reads both backslash codes and HTML entities in a label.
    escaped = (line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in lines)
    return '"' + "\\n".join(escaped) + '"'


def svg_of(dot: str) -> str:
    try:
        from pygraphviz import AGraph
    except ImportError as error:
        raise GraphpipeError(
            "Drawing an SVG needs pygraphviz.",
            'Run pip install "graphpipe-asr[draw]", or set draw.format=dot.',
        ) from error

    with _without_stderr():
        return AGraph(string=dot).draw(format="svg", prog="dot").decode()


@contextmanager
def _without_stderr() -> Iterator[None]:
    """The bundled Fontconfig complains of each newer setting in the system's own configuration."""
    saved = os.dup(_STDERR)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), _STDERR)
        yield
    finally:
        os.dup2(saved, _STDERR)
        os.close(saved)
