"""Small charts, drawn in the page itself. Their colours come from the style sheet."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .page import Html, join, tag

_WIDTH, _HEIGHT = 480, 290
_LEFT, _RIGHT, _TOP, _BOTTOM = 62, _WIDTH - 18, 16, _HEIGHT - 44
_TICKS_WANTED = 5
_RADIUS, _LETTER_WIDTH, _LINE_HEIGHT = 5, 7.0, 13.0
_SIDES = ((0, -1), (1, 0), (-1, 0), (0, 1), (1, -1), (-1, -1), (1, 1), (-1, 1))
_MOST_SHARED = 6


class Point(NamedTuple):
    x: float
    y: float
    label: str  # shown when the pointer rests on it
    mark: str = ""  # a few characters written beside it


def bar(value: float, largest: float) -> Html:
    """A bar for a table's cell, which `largest` would fill."""
    share = 100 * max(value, 0) / largest if largest > 0 else 0
    return tag("span", tag("span", style=f"width:{share:.1f}%"), class_="bar")


def bar_chart(bars: Collection[tuple[str, float]], show: Callable[[float], str]) -> Html:
    largest = max((value for _, value in bars), default=0)
    rows = (
        join(tag("span", label), bar(value, largest), tag("span", show(value), class_="number"))
        for label, value in bars
    )
    return tag("div", *rows, class_="bars")


def heat_map(
    values: Mapping[tuple[float, float], float], x_title: str, y_title: str, marked: tuple[float, float]
) -> Html:
    """A grid of values by (x, y). The lowest are darkest."""
    xs, ys = (sorted(set(axis)) for axis in zip(*values, strict=True))
    # Shades go by rank, so that a few very bad points do not flatten the rest.
    ranks = {value: rank for rank, value in enumerate(sorted(set(values.values()), reverse=True), 1)}

    def cell(x: float, y: float) -> Html:
        if (x, y) not in values:
            return tag("td", "")
        shade = f"--depth:{(ranks[values[x, y]] / len(ranks)) ** 2:.0%}"
        return tag("td", f"{values[x, y]:.2f}", style=shade, class_="framed" if (x, y) == marked else None)

    head = tag("tr", tag("th", y_title, rowspan=2), tag("th", x_title, colspan=len(xs)))
    columns = tag("tr", *(tag("th", f"{x:.3g}") for x in xs))
    rows = (tag("tr", tag("th", f"{y:.3g}"), *(cell(x, y) for x in xs)) for y in ys)
    return tag("div", tag("table", head, columns, *rows, class_="heat"), class_="scroll")


def scatter_chart(points: Sequence[Point], x_title: str, y_title: str) -> Html:
    """There must be at least one point."""
    x = _Axis.covering([point.x for point in points], _LEFT, _RIGHT)
    y = _Axis.covering([point.y for point in points], _BOTTOM, _TOP)
    parts = [
        tag("text", x_title, x=(_LEFT + _RIGHT) / 2, y=_HEIGHT - 6, class_="axis"),
        tag("text", y_title, x=-(_TOP + _BOTTOM) / 2, y=12, transform="rotate(-90)", class_="axis"),
    ]
    for tick in x.ticks:
        parts.append(tag("path", d=f"M{x.place(tick)} {_TOP}V{_BOTTOM}"))
        parts.append(tag("text", _tick_text(tick), x=x.place(tick), y=_BOTTOM + 17, text_anchor="middle"))
    for tick in y.ticks:
        parts.append(tag("path", d=f"M{_LEFT} {y.place(tick)}H{_RIGHT}"))
        parts.append(tag("text", _tick_text(tick), x=_LEFT - 8, y=y.place(tick) + 4, text_anchor="end"))
    dots = [point._replace(x=x.place(point.x), y=y.place(point.y)) for point in points]
    parts += [tag("circle", tag("title", dot.label), cx=dot.x, cy=dot.y, r=_RADIUS) for dot in dots]
    parts += _marks(dots)
    name = f"{y_title} against {x_title}"
    return tag("svg", *parts, viewBox=f"0 0 {_WIDTH} {_HEIGHT}", class_="chart", role="img", aria_label=name)


class _Box(NamedTuple):
    x: float  # of its centre
    y: float
    half_width: float
    half_height: float

    def meets(self, other: "_Box") -> bool:
        is_level = abs(self.y - other.y) < self.half_height + other.half_height
        return is_level and abs(self.x - other.x) < self.half_width + other.half_width

    def is_in_plot(self) -> bool:
        fits_across = _LEFT + self.half_width <= self.x <= _WIDTH - self.half_width
        return fits_across and self.half_height <= self.y <= _BOTTOM - self.half_height


def _marks(dots: Sequence[Point]) -> Iterator[Html]:
    """Dots that cover each other share a mark. It takes a free place beside them, or is left out."""
    taken: list[_Box] = []
    marks: list[list[str]] = []
    for dot in dots:
        box = _Box(dot.x, dot.y, _RADIUS, _RADIUS)
        below = next((n for n, other in enumerate(taken) if math.dist(box[:2], other[:2]) < _RADIUS), None)
        if below is None:
            taken.append(box)
            marks.append([dot.mark])
        else:
            marks[below].append(dot.mark)
    for dot_box, shared in list(zip(taken, marks, strict=True)):
        text = ",".join(shared[:_MOST_SHARED]) + "…" * (len(shared) > _MOST_SHARED)
        half_width, gap = len(text) * _LETTER_WIDTH / 2, _RADIUS + 2
        for across, down in _SIDES:
            x, y = dot_box.x + across * (gap + half_width), dot_box.y + down * (gap + _LINE_HEIGHT / 2)
            box = _Box(x, y, half_width, _LINE_HEIGHT / 2)
            if text and box.is_in_plot() and not any(map(box.meets, taken)):
                taken.append(box)
                yield tag("text", text, x=x, y=y + 4, class_="mark")
                break


def _tick_text(value: float) -> str:
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:g}{suffix}"
    return f"{value:g}"


@dataclass(frozen=True)
class _Axis:
    low: float
    high: float
    begin: float
    end: float

    @staticmethod
    def covering(values: Sequence[float], begin: float, end: float) -> "_Axis":
        low, high = min(values), max(values)
        margin = 0.1 * (high - low or abs(high) or 1)
        return _Axis(low - margin, high + margin, begin, end)

    @property
    def ticks(self) -> list[float]:
        """Round values: multiples of 1, 2 or 5 times a power of ten."""
        wanted = (self.high - self.low) / _TICKS_WANTED
        power = 10.0 ** math.floor(math.log10(wanted))
        step = min((size * power for size in (1, 2, 5, 10)), key=lambda step: abs(math.log(step / wanted)))
        return [step * n for n in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]

    def place(self, value: float) -> float:
        return round(self.begin + (self.end - self.begin) * (value - self.low) / (self.high - self.low), 1)
