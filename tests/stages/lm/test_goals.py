import re
import subprocess

import pytest

from graphpipe.config.sample import SAMPLE_DIR
from graphpipe.errors import InputError
from tests.support.builders import Task
from tests.support.lms import PlainLm, figures, random_text
from tests.support.outside import require_program

LANG = {"lang.tokens": str(SAMPLE_DIR / "lang_char/tokens.txt")}
ARPA = {"lm.arpa": str(SAMPLE_DIR / "lm/3gram.arpa")}
TEXT = str(SAMPLE_DIR / "lm/text.txt")


def with_ids(text):
    return "".join(f"u{number} {line}\n" for number, line in enumerate(text.splitlines()))


@pytest.mark.parametrize("change", ["order", "cutoffs", "prune", "max_words", "mix"])
def test_kenlm_reads_the_lm_and_gives_our_perplexity(run, write, change):
    more = write(random_text(2, 50, 400), "more.txt")
    values = {"order": 2, "cutoffs": 1, "prune": 1e-3, "max_words": 50, "mix": more}
    test = random_text(1, 200, 500)
    settings = {"lm.text": write(random_text(0, 1000, 300)), "eval.text": write(with_ids(test), "eval")}
    record = run(settings | {"lm.order": 5} | {f"lm.{change}": values[change]}, "lm")

    command = [require_program("query"), "-v", "summary", record.out / "lm.arpa"]
    printed = subprocess.run(command, input=test, capture_output=True, text=True, check=True).stdout
    kenlm = {name: float(value) for name, value in re.findall(r"(?m)^([\w ]+):\t([\d.]+)$", printed)}
    ours = figures(record, "perplexity")
    assert ours["perplexity"] == pytest.approx(kenlm["Perplexity excluding OOVs"], rel=1e-5)
    assert ours["unknown_words"] == kenlm["OOVs"] > 0
    assert ours["unknown_rate"] == pytest.approx(kenlm["OOVs"] / len(test.split()))


def test_a_build_gives_the_perplexity_in_either_case_without_emissions(run, write):
    text = "turn on the light\nturn off the zeppelin\n"
    lower, upper = (
        figures(run(LANG | ARPA | {"eval.text": write(with_ids(cased))}), "perplexity")
        for cased in (text, text.upper())
    )
    assert lower == upper and lower["unknown_rate"] == 1 / 8


@pytest.mark.parametrize(
    "text",
    ["turn on the light\nturn off the zeppelin\n", "Set a timer\n", "zeppelin on\nturn off\n", "qq\nzz\n"],
)
def test_the_perplexity_is_the_same_with_and_without_ids(run, write, text):
    lettered = "".join(
        f"utt_{letter} {line}\n" for letter, line in zip("ab", text.splitlines(), strict=False)
    )
    plain, *others = (
        figures(run(ARPA | {"eval.text": write(form)}, "lm"), "perplexity")
        for form in (text, with_ids(text), lettered)
    )
    assert others == [plain, plain] and plain["words"] == len(text.split())


def test_a_build_takes_plain_sentences_that_begin_alike(run, write):
    record = run(LANG | ARPA | {"eval.text": write("turn on\nturn off\n")})
    assert figures(record, "perplexity")["words"] == 4


@pytest.mark.parametrize("extra", ["id text\n", "u0 the cat\n"])
def test_a_title_or_a_repeated_line_does_not_turn_ids_into_words(run, write, extra):
    record = run({"lm.text": write(extra + with_ids("the cat\n" * 20))}, "lm")
    assert "u7" not in PlainLm.read(record.out / "lm.arpa").words


@pytest.mark.parametrize(
    ("key", "text", "more", "cause"),
    [
        ("lm.text", with_ids("the cat\n" * 9).replace(" the", ",the"), {}, "an id and a word in one"),
        ("eval.text", "u1,the cat\n", ARPA, "an id and a word in one"),
        ("eval.text", "\n", ARPA, "holds no words"),
        ("lm.text", "the cat\n", {"lm.cutoffs": [1]}, "leaves none of its words"),
    ],
)
def test_text_that_would_lose_its_words_is_refused(run, write, key, text, more, cause):
    with pytest.raises(InputError, match=cause):
        run({key: write(text)} | more, "lm")


def test_only_a_new_lm_is_written_beside_the_graph(run):
    assert not (run(LANG | ARPA).out / "lm.arpa").exists()
    assert not (run(LANG | ARPA | {"lm.prune": 0}).out / "lm.arpa").exists()
    for change in [{"lm.prune": 1e-4}, {"lm.order": 2}, {"lm.mix": TEXT}, {"lm.max_words": 9}]:
        assert sum(map(len, PlainLm.read(run(LANG | ARPA | change).out / "lm.arpa").ngrams)) > 0


def test_the_written_lm_gives_the_same_words_and_graph_size(run, write):
    first = run(LANG | {"lm.text": TEXT, "lm.prune": 1e-4, "data_dir": str(SAMPLE_DIR)})
    words = (first.out / "words.txt").read_bytes()
    arpa = write((first.out / "lm.arpa").read_bytes(), "again.arpa")
    second = run(LANG | {"lm.arpa": arpa, "data_dir": str(SAMPLE_DIR)})
    assert (second.out / "words.txt").read_bytes() == words
    assert figures(second, "G") == figures(first, "G")


@pytest.mark.parametrize("order", [1, 2, 5])
def test_arpa_round_trip(make_lm, tmp_path, order):
    ngrams = Task.random(order, order).ngrams | {("长𠮷",): (-12.3456789, None), ("never",): (-99, None)}
    lm = PlainLm({ngram: (score, backoff or 0) for ngram, (score, backoff) in ngrams.items()})
    make_lm(arpa=lm.write(tmp_path / "in.arpa")).assert_same(lm, tolerance=1e-5)


@pytest.mark.parametrize("keys", [{}, {"prune": 1e-12}, {"max_words": 9}])
def test_a_missing_history_keeps_its_meaning(make_lm, tmp_path, keys):
    unigrams = {(word,): (-0.4771213, 0) for word in ["<s>", "</s>", "a", "b"]}
    lm = PlainLm(unigrams | {("b", "a"): (-0.2, 0), ("a", "b", "a"): (-0.1, 0)})
    written = make_lm(arpa=lm.write(tmp_path / "in.arpa"), **keys)
    assert written.ngrams.keys() <= lm.ngrams.keys() | {("a", "b")}
    assert written.p(["a"], "b") == pytest.approx(1 / 3, rel=1e-4)
    if keys:
        assert sum(written.p(["a", "b"], word) for word in written.words) == pytest.approx(1, abs=1e-4)
