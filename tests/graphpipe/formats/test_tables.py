import csv
import math
import random

import pytest

from graphpipe.errors import ConfigError, InputError
from graphpipe.formats.entries import Entries, entries_of
from graphpipe.formats.phrases import read_phrases
from graphpipe.formats.tables import Columns

NAMED = Columns(spoken="City", count="count")
CITIES = [("new york", "", 12), ("denver", "", 3)]
PLAIN = [("new york", "", None), ("denver", "", None)]


def rows(entries):
    return list(zip(entries.texts, entries.written, entries.weights, strict=True))


@pytest.fixture
def read(tmp_path):
    def read(text, layout=None, name="list.txt"):
        (tmp_path / name).write_bytes(text.encode())
        return rows(Entries.of(read_phrases(tmp_path / name, None, "list.weights", layout)))

    return read


@pytest.mark.parametrize(
    ("text", "layout", "expected"),
    [
        ("city,state,count\r\nnew york,NY,12\r\ndenver,CO,3\r\n", NAMED, CITIES),
        ('\ufeffsep=;\n"COUNT";"City "\n"12";"new\nyork"\n;\n3; denver;;\n', NAMED, CITIES),
        ("City\nAs of May, 2020\n\ncity\tcount\nnew york\t12\ncity\tcount\ndenver\t3\n", NAMED, CITIES),
        ("city,count\nnew york,12\nSubtotal,12\ndenver,3\nGrand Total,15\n", NAMED, CITIES),
        ("id,city,count\n1,new york,12\n2,denver,3\nTotal,,15\n", NAMED, CITIES),
        ("12|new york\n3|denver\n", Columns(spoken=2, count=1), CITIES),
        ("a,b\nnew york,12\ndenver,3\nall,99\n", Columns(spoken=1, count=2, skip=1, total=True), CITIES),
        ("new york\t12\ndenver\t3\nTotal\t15\n", None, CITIES),
        ('"new york"\t"12"\n"denver"\t3\n', None, CITIES),
        ("```csv\nReport\nspoken,note,count\nnew\xa0york,x,12\ndenver,y,3\n```\n", None, CITIES),
        ("Phrase;Count\nnew york;12\ndenver;3\n", None, CITIES),
        ("Cities\nnew york\ndenver\n", Columns(skip=1), PLAIN),
        ("City\nnew york\ndenver\n", Columns(spoken="city"), PLAIN),
        ("name\ntotal\n", Columns(skip=0, total=False), [("name", "", None), ("total", "", None)]),
        ("name\na, b\nc, d\n", False, [("name", "", None), ("a, b", "", None), ("c, d", "", None)]),
        ('spoken,written\nmom,"Doe, Jane"\n,Al\n', None, [("mom", "Doe, Jane", None), ("Al", "", None)]),
        ("gpu_gpu_g p u\n", None, [("gpu", "gpu", None), ("g p u", "gpu", None)]),
        ("IBM_big blue\n", "nemo", [("big blue", "IBM", None)]),
        ("new_york\nsan_jose\n", None, [("new_york", "", None), ("san_jose", "", None)]),
    ],
)
def test_tables(read, text, layout, expected):
    assert read(text, layout) == expected


@pytest.mark.parametrize(
    ("text", "layout", "line", "message"),
    [
        ("city,count\nnew york,12\ndenver,3\nparis,\nrome\n", None, 1, "list.columns.spoken"),
        ("denver\tCO\t12\n", None, 1, "list.columns.spoken"),
        ("Name\nal\nbo\n", None, 1, "list.columns.skip"),
        ("My list\na\t1\nb\t2\n", None, 1, "list.columns.skip"),
        ("My list\n\na\nb\nc\n", None, 1, "list.columns.skip"),
        ("place,size\na,1\nb,2\n", Columns(spoken=1), 1, "list.columns.skip"),
        ("shell\t2\nesso\t1\nTotal\t5\n", None, 3, "list.columns.total"),
        ("town,size\na,1\n", NAMED, 1, "This row has: town,size"),
        ("city,count,city\na,1,b\n", NAMED, 1, "two columns"),
        ("city,count\nwashington, dc,5\n", NAMED, 2, "3 cells"),
        ('city,count\n"a,1\nb,2\n', NAMED, 2, "quotes"),
        ('city,count\na,"1,200"\n', NAMED, 2, "not a number"),
        ("city;count\na;12\nb;1.200\n", NAMED, 3, "1200 or 1.2000"),
        ("a\t12\nb\t1.200\n", None, 2, "1200 or 1.2000"),
        ("a,1\n", Columns(spoken=3), None, "no row has a column 3"),
        ("a,1\n", Columns(spoken=0), None, "from 1"),
        ("spoken,written\na,<eps>\n", None, 2, "reserved"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_option(read, text, layout, line, message):
    with pytest.raises(InputError, match=message) as error:
        read(text, layout)
    assert error.value.line == line


def test_a_csv_file_of_one_column_may_have_a_header(read):
    with pytest.raises(InputError, match=r"list\.columns\.spoken"):
        read("Ort\nbonn\n", name="list.csv")
    assert read("bonn\nulm\n", Columns(spoken=1), "list.csv") == [("bonn", "", None), ("ulm", "", None)]


@pytest.mark.parametrize("seed", range(40))
def test_what_the_csv_module_writes_is_read_back(tmp_path, seed):
    rng = random.Random(seed)

    def cell():
        return " ".join("".join(rng.choices("abé,;|\"'", k=3)) + "x" for _ in range(rng.randint(1, 3)))

    table = [{"Said": cell(), "Shown": cell(), "N": rng.randint(1, 99), "Note": cell()} for _ in range(5)]
    dialect = {"delimiter": rng.choice(",;\t"), "quoting": rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])}
    with (tmp_path / "list.csv").open("w", newline="", encoding="utf-8-sig") as file:
        writer = csv.DictWriter(file, rng.sample(list(table[0]), 4), **dialect)
        writer.writeheader()
        writer.writerows(table)
    given = {"file": tmp_path / "list.csv", "columns": {"spoken": "said", "written": "shown", "count": "n"}}
    assert rows(entries_of(given, "list")) == [(row["Said"], row["Shown"], row["N"]) for row in table]


def test_entries_in_a_program_have_written_forms():
    given = ["al", {"spoken": ["mom", "my  mother"], "written": 17, "count": 2}, {"written": "Bo"}]
    expected = [("al", "", None), ("mom", "17", 2), ("my mother", "17", 2), ("Bo", "Bo", None)]
    assert rows(entries_of(given, "list")) == expected


@pytest.mark.parametrize(
    "given",
    [
        [{"name": "al"}],
        [{"spoken": "al", "count": math.inf}],
        [{"spoken": "al", "written": "</s>"}],
        {"file": "a.csv", "columns": {"said": 1}},
        {"file": "a.csv", "columns": {"spoken": [1]}},
        {"file": "a.csv", "column": {"spoken": 1}},
    ],
)
def test_wrong_entries_are_refused(given):
    with pytest.raises(ConfigError, match="list"):
        entries_of(given, "list")
