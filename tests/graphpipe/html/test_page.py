import random
import re
from itertools import combinations

import pytest

from graphpipe.html.charts import Point, bar_chart, scatter_chart
from graphpipe.html.page import page, section, table, tiles
from tests.support.pages import AWKWARD_WORDS, Page


def page_of(word):
    chart = scatter_chart([Point(1, 2, word, word)], word, word)
    blocks = table([word], [[word]]), tiles([(word, word, word)]), bar_chart([(word, 1)], str), chart
    return Page(page(word, word, section(word, *blocks)))


@pytest.mark.parametrize("word", AWKWARD_WORDS)
def test_text_stays_text_in_every_block(word):
    plain, awkward = page_of("WORD"), page_of(word)
    assert [name for name, _ in awkward.elements] == [name for name, _ in plain.elements]
    assert awkward.texts == [text.replace("WORD", word) for text in plain.texts]
    assert awkward.all("svg")[0]["aria-label"] == f"{word} against {word}"


def test_a_file_name_that_is_not_utf8_can_be_saved():
    assert "a\ufffd\ufffd".encode() in page("a\udcff\x00", "").encode()


@pytest.mark.parametrize("values", [[0], [5, 5], [-3, 0.25], [1e7, 3e9], [0.091, 0.0912]])
def test_points_lie_inside_the_chart_and_in_order(values):
    chart = Page(scatter_chart([Point(value, value, "") for value in values], "x", "y"))
    places = [(float(dot["cx"]), -float(dot["cy"])) for dot in chart.all("circle")]
    assert all(0 < x < 480 and 0 < -y < 290 for x, y in places)
    assert list(zip(*places, strict=True)) == [tuple(sorted(axis)) for axis in zip(*places, strict=True)]
    assert 4 <= len(chart.all("path")) <= 18


def test_bars_are_in_proportion():
    spans = Page(bar_chart([("a", 4), ("b", 1), ("c", 0)], str)).all("span")
    assert [span["style"] for span in spans if "style" in span] == [
        "width:100.0%",
        "width:25.0%",
        "width:0.0%",
    ]


def test_no_two_marks_overlap():
    rng = random.Random(0)
    points = [Point(rng.choice([1, 1.02, 2]), rng.gauss(0, 1), "", str(n)) for n in range(40)]
    found = re.findall(r'x="([\d.]+)" y="([\d.]+)" class="mark">([^<]+)', scatter_chart(points, "x", "y"))
    marks = [(float(x), float(y), text) for x, y, text in found]
    assert sum(len(text.split(",")) for _, _, text in marks) > 30
    for (x, y, text), (other_x, other_y, other) in combinations(marks, 2):
        assert abs(y - other_y) >= 11 or abs(x - other_x) >= 3.4 * len(text + other)
