import gzip
import math
import random

import pytest

from graphpipe.errors import InputError
from graphpipe.formats.phrases import read_phrases
from tests.support.outside import shared


def entries(path, weighted=None):
    phrases = read_phrases(path, weighted, "list.weights")
    weights = [None if math.isnan(weight) else weight for weight in phrases.weights]
    return [(phrases.text_of(index), weight) for index, weight in enumerate(weights)]


@pytest.fixture
def saved(tmp_path):
    def saved(text):
        (tmp_path / "list.txt").unlink(missing_ok=True)
        (tmp_path / "list.txt").write_bytes(text.encode())
        return tmp_path / "list.txt"

    return saved


@pytest.mark.parametrize(
    ("text", "weighted", "expected"),
    [
        ("", None, []),
        (" \n\t\n", True, []),
        ("new york\nparis", None, [("new york", None), ("paris", None)]),
        ("\ufeff new  york \r\n\r\n\tparis\t\r", None, [("new york", None), ("paris", None)]),
        ("new\tyork\nsan\tjose\n", False, [("new york", None), ("san jose", None)]),
        ("salt | pepper\n##\n", None, [("salt | pepper", None), ("##", None)]),
        ("new york\tNY\nrome\tGA\n", False, [("new york NY", None), ("rome GA", None)]),
        ("a\u3000b c\xa0d\x0be\n", None, [("a\u3000b c\xa0d\x0be", None)]),
        ("route 66\nparis\n", None, [("route 66", None), ("paris", None)]),
        ("route 66\nroute\t1\n", False, [("route 66", None), ("route 1", None)]),
        ("route 66 2\nparis -.5\n", True, [("route 66", 2), ("paris", -0.5)]),
        ("route 66 \t 1e1\nparis\n", None, [("route 66", 10), ("paris", None)]),
        ("new york :1.5\nparis\t:2\nrome 7\n", None, [("new york", 1.5), ("paris", 2), ("rome 7", None)]),
        ("C# #include a@b 12:30 AC/DC\n", None, [("C# #include a@b 12:30 AC/DC", None)]),
    ],
)
def test_dialects(saved, text, weighted, expected):
    assert entries(saved(text), weighted) == expected


@pytest.mark.parametrize(
    ("text", "weighted", "line", "cause"),
    [
        ("a 20\nb 30\n", None, 1, "list.weights=true"),
        ("phrase count\na 20\nb 30\n", None, 1, "list.weights=true"),
        ("paris\nboston\tMA\n", None, 2, "list.weights=false"),
        *((f"a\n{cut}\n", None, 2, "pieces") for cut in ["▁ze br a :2", "ze@@ bra", "ze ##bra", "g o |"]),
        ("paris\t2\nboston\tMA\t5\n", None, 2, "more than two columns"),
        ("a b,2.5\nc; 30\n", None, 1, "CSV"),
        ("city,count\na b,2\nc,30\n", None, 1, "CSV"),
        ("\nnew york\tNY\nboston\tMA\n", None, 2, "list.weights=false"),
        ("120\tparis\n3\trome\n", None, 1, "list.weights=false"),
        ("a 20\n\nb\n", True, 3, "weight is missing"),
        ("a 20\nb c\n", True, 2, "'c' is not a number"),
        ("city\tsize\na\t1\n", None, 1, "'size' is not a number"),
        *((f"a\t1\nb\t{bad}\n", None, 2, "not a number") for bad in ["1,5", "nan", "inf", "1e999", "1_0"]),
        ("a\n\nb #0.6\n", None, 3, "threshold"),
        ("a :2 #0.6\n", None, 1, "score"),
        ("a b @ab\n", None, 1, "display text"),
        ("a\n:2\n", None, 2, "score"),
        *((f"a\n{word} b\n", None, 2, word) for word in ["<eps>", "<s>", "</s>", "#0"]),
    ],
)
def test_refusals_name_line_and_cause(saved, text, weighted, line, cause):
    with pytest.raises(InputError, match=cause) as error:
        entries(saved(text), weighted)
    assert error.value.line == line


def test_compressed_list_keeps_line_numbers(tmp_path):
    (tmp_path / "list.gz").write_bytes(gzip.compress(b"\na b\n\nb\n"))
    phrases = read_phrases(tmp_path / "list.gz", None, "")
    assert (phrases.lines.tolist(), phrases.word_ids.tolist()) == ([2, 4], [0, 1, 1])


@pytest.mark.parametrize(
    ("name", "weighted", "count", "entry"),
    [
        ("zh-crosswoz/hotel.txt", None, 957, ("北京 贵 都 大酒店", None)),
        ("funasr-hotwords/http-hotwords.txt", None, 2, ("通义实验室", None)),
        ("funasr-hotwords/csharp-hotword.txt", None, 3, ("FunASR", None)),
        ("funasr-hotwords/websocket-hotwords.txt", True, 2, ("通义实验室", 30)),
        ("zh-thuocl/THUOCL_IT.txt", None, 16000, ("字符串", 395499)),
        ("zh-names/English_Names_Corpus_2W.txt", None, 29719, ("By@萌名NameMoe", None)),
    ],
)
def test_public_lists(name, weighted, count, entry):
    found = entries(shared(f"data/public/{name}"), weighted)
    assert len(found) == count
    assert entry in found


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("zh-thuocl/THUOCL_food.txt", 39),
        ("zh-thuocl/THUOCL_diming.txt", 35690),
        ("pocketsphinx/goforward.kws", 1),
        ("funasr-hotwords/websocket-hotwords.txt", 1),
    ],
)
def test_public_lists_that_are_refused(name, line):
    with pytest.raises(InputError) as error:
        entries(shared(f"data/public/{name}"))
    assert error.value.line == line


def test_any_text_is_refused_or_read_without_losing_a_word(saved):
    rng = random.Random(0)
    parts = [*"  \t\t\n\n\rabab1.:#@/-", "\u3000", "北", "<s>", "e9"]
    read = 0
    for _ in range(1500):
        text = "".join(rng.choices(parts, k=rng.randint(0, 12)))
        try:
            found = entries(saved(text), rng.choice([None, None, True, False]))
        except InputError:
            continue
        read += 1
        lines = text.replace("\r", "\n").replace("\t", " ").split("\n")
        rows = [fields for line in lines if (fields := list(filter(None, line.split(" "))))]
        for (phrase, weight), fields in zip(found, rows, strict=True):
            if weight is not None:
                assert weight == float(fields.pop().removeprefix(":"))
            assert phrase.split(" ") == fields
    assert read > 500
