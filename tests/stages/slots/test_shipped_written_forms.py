"""The shipped grammars write what independent libraries read and say."""

import calendar
import random
import re
from decimal import Decimal
from functools import cache

import numpy as np
import pytest

from graphpipe.formats.jsgf.read import read_jsgf
from graphpipe.fst.determinize import determinized
from graphpipe.stages.open_vocabulary.pieces import join_pieces
from graphpipe.types.options import SHIPPED_FOLDER
from tests.support.outside import require_module

NAMES = [f"{lang}/{name}" for lang in ("en", "zh") for name in ("time", "date", "money", "year", "address")]
DRAWS = 2000


class Shipped:
    def __init__(self, name, written):
        graph = read_jsgf(SHIPPED_FOLDER / f"{name}.gram", None, "rule", lambda tag: "_SLOT" in tag, written)
        fst, names = determinized(graph.fst), graph.words.names
        self.finals, self.arcs = fst.finals.tolist(), [{} for _ in fst.finals]
        for source, (ilabel, olabel, cost, target) in zip(fst.sources(), fst.arcs.tolist(), strict=True):
            output = (names[olabel],) if olabel else ()
            self.arcs[source].setdefault(names[ilabel], []).append((output, cost, target))

    def readings(self, words):
        paths = [((), 0.0, 0)]
        for word in words:
            paths = [
                (labels + output, cost + more, target)
                for labels, cost, state in paths
                for output, more, target in self.arcs[state].get(word, ())
            ]
        ended = [(labels, cost + self.finals[state]) for labels, cost, state in paths]
        return [(" ".join(join_pieces(labels)), cost) for labels, cost in ended if cost < np.inf]

    def draw(self, rng):
        state, words = 0, []
        while self.arcs[state] and (self.finals[state] == np.inf or rng.random() < 0.7):
            words.append(rng.choice(list(self.arcs[state])))
            state = rng.choice(self.arcs[state][words[-1]])[2]
        return words


shipped = cache(Shipped)


def written(name, spoken):
    words = spoken.split() if name.startswith("en") or " " in spoken else list(spoken)
    readings = shipped(name, True).readings(words)
    assert len(readings) == 1, (spoken, readings)
    return readings[0][0]


def english(number, **options):
    return re.sub("[-,]", " ", require_module("num2words").num2words(number, **options))


def chinese(number, *mode):
    return require_module("cn2an").an2cn(str(number), *mode)


def any_size(rng, digits):
    """Zeros are likely, as they are where grammars go wrong."""
    return int(rng.choice("123456789") + "".join(rng.choices("000000123456789", k=rng.randrange(digits))))


@pytest.mark.parametrize("name", NAMES)
def test_each_phrase_has_one_written_form_and_keeps_its_cost(name):
    rng, spoken, both = random.Random(0), shipped(name, False), shipped(name, True)
    for words in (graph.draw(rng) for graph in (spoken, both) for _ in range(DRAWS // 2)):
        ((_, cost),), readings = spoken.readings(words), both.readings(words)
        assert [own for _, own in readings] == [pytest.approx(cost, abs=2e-3)], (words, readings)
    assert not any("<eps>" in arcs for arcs in both.arcs)


def test_english_money():
    rng = random.Random(1)
    for _ in range(DRAWS):
        amount, cents = any_size(rng, 12), rng.choice([0, rng.randrange(2, 100)])
        sign, unit, small = rng.choice(
            [("$", "dollars", "cents"), ("€", "euros", "cents"), ("£", "pounds", "pence")]
        )
        spoken = f"{english(amount)} {unit}" + f" and {english(cents)} {small}" * bool(cents)
        assert written("en/money", spoken) == f"{sign}{amount:,}" + f".{cents:02}" * bool(cents)


def test_english_years_and_dates():
    rng = random.Random(2)
    for year in range(1000, 2100):
        assert written("en/year", english(year, to="year")) == str(year)
    for _ in range(DRAWS):
        year, month = rng.randrange(1000, 2100), rng.randint(1, 12)
        day, name = rng.randint(1, calendar.monthrange(year, month)[1]), calendar.month_name[month]
        ordinal = english(day, to="ordinal")
        spoken = rng.choice([f"{name} {ordinal}", f"the {ordinal} of {name}"]).lower()
        assert written("en/date", spoken) == f"{name} {day}"
        assert written("en/date", f"{spoken} {english(year, to='year')}") == f"{name} {day}, {year}"
        assert written("en/date", f"the {ordinal}") == f"the {english(day, to='ordinal_num')}"


def test_english_times():
    for hour, minute in np.ndindex(24, 60):
        minutes = "oh " * (minute < 10) + english(minute)
        if hour > 12:
            spoken = f"{english(hour)} {minutes if minute else 'hundred'}"
            assert written("en/time", spoken) == f"{hour}:{minute:02}"
        elif hour:
            clock = f"{hour}:{minute:02}"
            assert written("en/time", f"{english(hour)} {minutes * bool(minute)} p m") == f"{clock} PM"
            if 1 < minute < 59:
                assert written("en/time", f"{english(minute)} minutes past {english(hour)}") == clock
                assert (
                    written("en/time", f"{english(60 - minute)} minutes to {english(hour % 12 + 1)}") == clock
                )


def test_house_numbers():
    for number in random.Random(3).sample(range(1, 10_000), DRAWS):
        assert written("en/address", f"{english(number)} <STREET_SLOT>") == f"{number} <STREET_SLOT>"
        spoken = " ".join(["<STREET_SLOT>", *chinese(number), "号"])
        assert written("zh/address", spoken) == f"<STREET_SLOT> {number} 号"


def test_chinese_money():
    rng = random.Random(4)
    for _ in range(DRAWS):
        amount = any_size(rng, 12)
        assert written("zh/money", f"{chinese(amount)}元") == f"{amount}元"
        decimal = Decimal(f"{any_size(rng, 4)}.{rng.randrange(10)}{rng.randint(1, 9)}")
        assert written("zh/money", f"{chinese(decimal)}元") == f"{decimal}元"


def test_chinese_dates_and_times():
    rng = random.Random(5)
    for _ in range(DRAWS):
        year, month = rng.randrange(1000, 2100), rng.randint(1, 12)
        day, spoken_year = rng.randint(1, calendar.monthrange(year, month)[1]), chinese(year, "direct") + "年"
        assert written("zh/year", spoken_year) == f"{year}年"
        spoken = f"{spoken_year}{chinese(month)}月{chinese(day)}日"
        assert written("zh/date", spoken) == f"{year}年 {month}月{day}日"
        hour, minute = rng.randint(1, 23), rng.randint(1, 59)
        clock = f"{hour}:{minute:02}"
        assert written("zh/time", f"{chinese(hour)}点{'零' * (minute < 10)}{chinese(minute)}分") == clock
        if minute > 30:
            assert written("zh/time", f"差{chinese(60 - minute)}分{chinese(hour + 1)}点") == clock


@pytest.mark.parametrize(
    ("name", "spoken", "expected"),
    [
        ("en/time", "eight a m", "8:00 AM"),
        ("en/time", "quarter to one in the afternoon", "12:45 PM"),
        ("en/time", "ten to midnight", "11:50 PM"),
        ("en/time", "noon", "12:00 PM"),
        ("en/time", "seven in the evening", "7:00 PM"),
        ("en/time", "twelve in the evening", "12:00 in the evening"),
        ("en/time", "half past twelve in the evening", "12:30 in the evening"),
        ("en/time", "ten to twelve in the evening", "11:50 PM"),
        ("en/time", "ten to twelve in the afternoon", "11:50 in the afternoon"),
        ("en/time", "twelve hundred hours", "12:00"),
        ("en/date", "monday the first of may twenty twenty six", "Monday, May 1, 2026"),
        ("en/date", "june twenty ten", "June 2010"),
        ("en/date", "next friday", "next Friday"),
        ("en/date", "the day after tomorrow", "the day after tomorrow"),
        ("en/money", "fifteen hundred and five dollars", "$1,505"),
        ("en/money", "two and a half million dollars", "$2.5 million"),
        ("en/money", "half a million euros", "€500,000"),
        ("en/money", "a dollar fifty", "$1.50"),
        ("en/money", "five cents", "$0.05"),
        ("en/address", "four twenty one <STREET_SLOT> suite one oh five", "421 <STREET_SLOT> suite 105"),
        ("zh/money", "三万五块", "35000元"),
        ("zh/money", "两块八毛五", "2.85元"),
        ("zh/money", "一 点 五 万 美元", "1.5万美元"),
        ("zh/money", "一百多块", "一 百 多 块"),
        ("zh/time", "下午 两 点 半", "下午 2:30"),
    ],
)
def test_other_ways_to_say_them(name, spoken, expected):
    assert written(name, spoken) == expected
