"""The dialects of ARPA files, and what is said about broken ones."""

import bz2
import gzip
import lzma
import math
import random

import pytest

from graphpipe.errors import InputError
from graphpipe.formats.arpa.read import read_arpa
from graphpipe.notes import collect_notes
from tests.support.builders import arpa_text, random_ngrams
from tests.support.fuzz import fuzz
from tests.support.outside import shared

CLEAN = """\\data\\
ngram 1=4
ngram 2=3

\\1-grams:
-99\t<s>\t-0.5
-1\t</s>
-0.75\tyes\t0.25
-2\t7

\\2-grams:
-0.5\t<s> yes
-0.25\tyes 7
-1.5\tyes </s>

\\end\\
"""


def scores(model):
    """By n-gram, its log10 probability and back-off, from the definition of the trie."""
    names, trie, parents, ngrams = model.words.names, model.trie, model.parents(), [()]
    for node in range(1, len(trie.word)):
        ngrams.append((*ngrams[parents[node]], names[trie.word[node]]))
    backoffs = [*trie.backoff, *[0] * model.counts[-1]]
    rows = list(zip(ngrams, trie.cost, backoffs, strict=True))[1:]
    return {ngram: tuple(round(-float(cost) / math.log(10), 4) for cost in costs) for ngram, *costs in rows}


@pytest.fixture
def read(tmp_path):
    def read(content, name="lm.arpa"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_arpa(tmp_path / name)

    return read


@pytest.mark.parametrize("block_bytes", [64, 1 << 20])
@pytest.mark.parametrize("order", range(1, 8))
def test_random_models_are_read_as_written(read, monkeypatch, order, block_bytes):
    monkeypatch.setattr("graphpipe.formats.arpa.sections.MAX_LINE_BYTES", block_bytes * order)
    words = ["a", "ab", "1", "-0.5", "a\\b", "\\end\\", "seven77", "eight888", "eight889", "日本\u3000語"]
    ngrams = random_ngrams(random.Random(order), words, order)
    expected = {ngram: (score, backoff or 0) for ngram, (score, backoff) in ngrams.items()}
    assert scores(read(arpa_text(ngrams))) == expected


SAME_AS_CLEAN = {
    "text before the header": "Made by hand; \\data\\ follows.\n\\1-grams:\n\\end\\\n" + CLEAN,
    "text after the end": CLEAN + "Good luck.\n",
    "spaces": CLEAN.replace("\t", " "),
    "runs of blanks": CLEAN.replace(" ", " \t ").replace("\n", " \t\n  "),
    "blank lines in sections": CLEAN.replace("\n", "\n\n"),
    "no blank lines": CLEAN.replace("\n\n", "\n"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "BOM": "\ufeff" + CLEAN,
    "no last line end": CLEAN.rstrip(),
    "upper-case markers": CLEAN.replace("data", "DATA").replace("grams", "GRAMS").replace("end", "END"),
    "other ways to write numbers": CLEAN.replace("-0.75", "-7.5E-01")
    .replace("\t0.25", "\t+.25")
    .replace("-2", "-2."),
    "a back-off at the top order": CLEAN.replace("yes 7", "yes 7\t-0.3"),
    "a line twice": CLEAN.replace("-2\t7\n", "-2\t7\n" * 2).replace("-0.25\tyes 7\n", "-0.25\tyes 7\n" * 2),
    "n-grams that cannot occur": CLEAN.replace(
        "\\2-grams:", "\\2-grams:\n-1 </s> <s>\n-1 </s> yes\n-1 <s> <s>"
    ),
    "an absurd count in the header": CLEAN.replace("2=3", "2=999999999999999"),
}


@pytest.mark.parametrize("dialect", SAME_AS_CLEAN)
def test_a_dialect_reads_as_the_clean_file(read, dialect):
    assert scores(read(SAME_AS_CLEAN[dialect])) == scores(read(CLEAN))


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_files_are_read_and_cut_ones_refused(read, suffix, module):
    packed = module.compress(CLEAN.encode())
    assert scores(read(packed, f"lm.arpa.{suffix}")) == scores(read(CLEAN))
    with pytest.raises(InputError, match="cannot be read"):
        read(packed[:-20], f"lm.arpa.{suffix}")


@pytest.mark.parametrize("declared", [2, 4])
def test_a_wrong_count_in_the_header_is_reported(read, declared):
    with collect_notes() as notes:
        read(CLEAN.replace("2=3", f"2={declared}"))
    assert [n.text for n in notes if n.topic == "warning"] == [
        f"the LM's header says {declared} 2-grams; it has 3"
    ]


@pytest.mark.parametrize("score", ["-inf", "-Infinity", "0", "-98.9998", "-99.999"])
def test_extreme_scores_are_kept(read, score):
    assert scores(read(CLEAN.replace("-99", score)))["<s>",][0] == float(score)


def test_an_empty_top_order_keeps_the_back_offs_below_it(read):
    model = read(CLEAN.replace("yes 7", "yes 7 -0.3").replace("\\end", "\\3-grams:\n\\end"))
    assert (model.counts, scores(model)["yes", "7"]) == ([4, 3, 0], (-0.25, -0.3))


def test_a_missing_history_is_added_without_a_probability(read):
    with collect_notes() as notes:
        model = read(CLEAN.replace("\\end", "\\3-grams:\n\\4-grams:\n-1 7 7 yes 7\n\\end"))
    added = {ngram: score for ngram, score in scores(model).items() if ngram[:2] == ("7", "7")}
    absent = (-math.inf, 0)
    assert added == {("7", "7"): absent, ("7", "7", "yes"): absent, ("7", "7", "yes", "7"): (-1, 0)}
    assert {"orphan_ngrams": 1} in [note.figures for note in notes]


def test_a_real_unigram_model_with_back_offs_is_read():
    model = read_arpa(shared("data/public/sphinx4/an4_words.unigram.lm"))
    assert model.order == 1
    assert sum(10**score for score, _ in scores(model).values()) == pytest.approx(1, abs=0.02)


REFUSED = [
    (CLEAN.replace("-0.25", "nan"), 13, "'nan' is not a log10 probability"),
    (CLEAN.replace("-0.25", "inf"), 13, "'inf' is not a log10 probability"),
    (CLEAN.replace("-0.25", "-0,25"), 13, "'-0,25' is not a log10 probability"),
    (CLEAN.replace("\t0.25", "\t1e"), 8, "'1e' is not a back-off"),
    (CLEAN.replace("yes 7", "yes"), 13, "too few words for a 2-gram"),
    (CLEAN.replace("yes 7", "yes 7 -1 -1"), 13, "too many fields"),
    (CLEAN.replace("yes 7", "yes no"), 13, "'no' is not one of the 1-grams"),
    (CLEAN.replace("yes </s>", "yes 7"), 14, "also on line 13"),
    (CLEAN.replace("-2\t7", "-2\t7\n-3\t</s>"), 10, "also on line 7"),
    (CLEAN.replace("\n\\end\\\n", ""), 14, "cut short"),
    (CLEAN.replace("\\2-grams", "\\3-grams"), 11, r"expected \\2-grams"),
    (CLEAN.replace("<s>", "<S>"), None, "no 1-gram for <s>"),
    (CLEAN.replace("</s>", "end"), None, "no 1-gram for </s>"),
    (CLEAN.replace("\\end", "".join(f"\\{n}-grams:\n" for n in range(3, 34)) + "\\end"), 46, "limit of 32"),
    ("\\data\\\n\\end\\\n", None, "no .1-grams"),
    (CLEAN.replace("2=3", "2=3\nngram 3=5"), None, "no .3-grams: section"),
    (CLEAN.replace("\n-", "\n"), None, "most scores are above 0"),
    ("the cat sat\n", None, "not an ARPA file"),
    ("", None, "not an ARPA file"),
    ("mmap lm http://kheafield.com/code format version 5\n", 1, "KenLM binary"),
]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("content", "line", "cause"), REFUSED, ids=[cause for _, _, cause in REFUSED])
def test_a_fault_is_named_with_its_line(read, monkeypatch, content, line, cause, line_end):
    monkeypatch.setattr("graphpipe.formats.arpa.sections.MAX_LINE_BYTES", 23)
    with pytest.raises(InputError, match=cause) as error:
        read(content.replace("\n", line_end))
    assert error.value.line == line


def test_other_encodings_and_endless_lines_are_refused(read):
    with pytest.raises(InputError, match=":8: this is not UTF-8"):
        read(CLEAN.replace("yes", "été").encode("latin-1"))
    with pytest.raises(InputError, match="UTF-8"):
        read(CLEAN.encode("utf-16"))
    with pytest.raises(InputError, match=":8: the line is longer than"):
        read(CLEAN.replace("yes", "y" * 3_000_000))


@pytest.mark.parametrize(
    ("name", "cause"),
    [("kaldi-arpa/missing_bos.arpa", "<s>"), ("pocketsphinx/turtle.lm.dmp", "Sphinx binary")],
)
def test_real_files_that_are_refused(name, cause):
    with pytest.raises(InputError, match=cause):
        read_arpa(shared(f"data/public/{name}"))


def test_damaged_files_give_a_model_or_a_clear_error(tmp_path):
    assert min(fuzz("fuzz_arpa", tmp_path, 600)) > 20


@pytest.mark.parametrize("after", ["-99\t<s>\t-0.5\n", "-2\t7\n"])
def test_an_end_that_is_copied_from_the_start_gives_way_to_the_real_one(tmp_path, after):
    (tmp_path / "clean.arpa").write_text(CLEAN)
    (tmp_path / "lm.arpa").write_text(CLEAN.replace(after, after + "-99\t</s>\t-0.5\n").replace("1=4", "1=5"))
    assert scores(read_arpa(tmp_path / "lm.arpa")) == scores(read_arpa(tmp_path / "clean.arpa"))
