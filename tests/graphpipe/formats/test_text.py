import bz2
import gzip
import lzma

import pytest

from graphpipe.formats.text import MAX_LINE_LENGTH, read_rows, read_text
from tests.support.inputs import Public, path_of, refusal

CLEAN = "a 1\n#include 2\n中 3\n"
ROWS = [["a", "1"], ["#include", "2"], ["中", "3"]]


def rows(path):
    return list(read_rows(path))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain", CLEAN),
        ("bom", "\ufeff" + CLEAN),
        ("bom-cr", "\ufeff" + CLEAN.replace("\n", "\r")),
        ("crlf-no-last-end", CLEAN.replace("\n", "\r\n").rstrip()),
        ("blank-lines", "\n \n" + CLEAN.replace("\n", " \t\n\n")),
        ("tabs-and-padding", CLEAN.replace(" ", "\t  \t")),
        ("text.gz", gzip.compress(CLEAN.encode())),
        ("text.bz2", bz2.compress(CLEAN.encode())),
        ("text.xz", lzma.compress(CLEAN.encode())),
    ],
)
def test_every_saved_form_gives_the_same_rows(tmp_path, name, content):
    assert [fields for _, fields in rows(path_of(tmp_path, name, content))] == ROWS


@pytest.mark.parametrize("space", ["\u3000", "\xa0", "\v", "\f", "\x1c", "\x85", "\u2028"])
def test_other_white_space_is_part_of_a_field(tmp_path, space):
    assert rows(path_of(tmp_path, "f", f"a{space}b {space}\n")) == [(1, [f"a{space}b", space])]


@pytest.mark.parametrize(
    ("name", "count"), [("zh-thuocl/THUOCL_diming.txt", 44804), ("funasr-hotwords/csharp-hotword.txt", None)]
)
def test_real_line_ends(name, count):
    path = path_of(None, None, Public(name))
    lines = path.read_bytes().removeprefix(b"\xef\xbb\xbf").splitlines()
    expected = [fields for line in lines if (fields := [field.decode() for field in line.split()])]
    assert [fields for _, fields in rows(path)] == expected
    assert count is None or abs(len(expected) - count) <= 1


def test_two_real_compressions_hold_the_same_text():
    packed = [path_of(None, None, Public(f"pocketsphinx/100.lm.{suffix}")) for suffix in ("gz", "bz2")]
    assert read_text(packed[0]) == read_text(packed[1]) == gzip.decompress(packed[0].read_bytes()).decode()


def test_line_numbers_run_on_across_blocks(tmp_path):
    assert rows(path_of(tmp_path, "f", "\r\n" * 700_000 + "last")) == [(700_001, ["last"])]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("f", "a 1\nb 2\né 3\n".encode("latin-1"), "f:3: this is not UTF-8"),
        ("f", "a 1\n中 2\n".encode("gbk"), "f:2: this is not UTF-8"),
        ("f", CLEAN.encode("utf-16"), "f:1: this is not UTF-8"),
        ("f", "a 1\n".encode("utf-16-le"), "f:1: this is not UTF-8"),
        ("f", Public("pocketsphinx/turtle.lm.dmp"), "this is not UTF-8"),
        ("f.gz", gzip.compress(CLEAN.encode())[:-9], "f.gz: cannot be read"),
        ("f", "a\n" + "x" * (MAX_LINE_LENGTH + 1) + "\nb\n", "f:2: the line is longer than 1,048,576"),
        ("f.gz", gzip.compress(b"x" * (1 << 20)) * 4000, "f.gz:1: the line is longer than"),
    ],
    ids=["latin-1", "gbk", "utf-16", "utf-16 without a mark", "binary", "cut", "long", "4 GB in one line"],
)
def test_refusals(tmp_path, name, content, message):
    assert message in refusal(rows, path_of(tmp_path, name, content))


def test_a_folder_is_named_as_such(tmp_path):
    assert "this is a folder" in refusal(rows, tmp_path)


def test_a_line_at_the_limit_is_read(tmp_path):
    assert len(rows(path_of(tmp_path, "f", "x" * MAX_LINE_LENGTH + "\nb"))) == 2
