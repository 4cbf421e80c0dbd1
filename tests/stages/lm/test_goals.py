import re
import subprocess

import pytest

from graphpipe.config.sample import SAMPLE_DIR
from graphpipe.errors import InputError
from tests.support.builders import Task
from tests.support.inputs import unigrams
from tests.support.lms import PlainLm, figures, random_text
from tests.support.outside import require_program

pytestmark = pytest.mark.bounds
LANG = {"lang.tokens": str(SAMPLE_DIR / "lang_char/tokens.txt")}
ARPA = {"lm.arpa": str(SAMPLE_DIR / "lm/3gram.arpa")}
TEXT = str(SAMPLE_DIR / "lm/text.txt")
ADDRESSES = "".join(f"{number} baker street\n" for number in range(220, 226))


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
    record = run({"lm.text": write(extra + with_ids("the cat\n" * 20)), "lm.text_ids": True}, "lm")
    assert "u7" not in PlainLm.read(record.out / "lm.arpa").words


@pytest.mark.parametrize(
    ("key", "text", "more", "cause"),
    [
        ("lm.text", with_ids("the cat\n" * 9).replace(" the", ",the"), {}, "an id and a word in one"),
        ("eval.text", "u1,the cat\n", ARPA, "an id and a word in one"),
        ("lm.text", "id text\n" + with_ids("the cat\n" * 9), {}, "lm.text_ids=true"),
        ("lm.text", "u1 a\nu2\xa0the\xa0cat\n", {"lm.text_ids": True}, "no-break"),
        ("lm.text", ADDRESSES, {}, "lm.text_ids=false"),
        ("lm.mix", ADDRESSES, ARPA, "lm.mix entry's ids"),
        ("lm.mix_dev", ADDRESSES, ARPA | {"lm.mix": TEXT}, "lm.mix_dev_ids=false"),
        ("eval.text", ADDRESSES, ARPA, "eval.text_ids=false"),
        ("eval.text", "\n", ARPA, "holds no words"),
        ("lm.text", "the cat\n", {"lm.cutoffs": [1]}, "leaves none of its words"),
    ],
)
def test_text_that_would_lose_its_words_is_refused(run, write, key, text, more, cause):
    with pytest.raises(InputError, match=cause):
        run({key: write(text)} | more, "lm")


def test_ids_that_repeat_like_words_get_a_warning(run, write):
    for text, is_warned in [("the cat\nthe dog\n", True), ("one cat\ntwo dogs\n", False)]:
        record = run({"lm.text": write(text), "lm.text_ids": True}, "lm")
        assert any("first fields that repeat" in note.text for note in record.notes) == is_warned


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


@pytest.mark.parametrize("has_ids", [True, False])
def test_a_key_says_whether_lines_have_ids(run, make_lm, write, has_ids):
    text = write(ADDRESSES)
    assert ("221" not in make_lm(text=text, text_ids=has_ids).words) == has_ids
    mixed = make_lm(text=TEXT, mix={"text": text, "ids": has_ids}, mix_dev=text, mix_dev_ids=has_ids)
    assert ("221" not in mixed.words) == has_ids
    record = run(ARPA | {"eval.text": text, "eval.text_ids": has_ids}, "lm")
    assert figures(record, "perplexity")["words"] == (12 if has_ids else 18)


def test_two_texts_with_capitals_keep_them(make_lm, write):
    lm = make_lm(text=write("please call Anna\n"), mix=write("Please order Zyrtec\n", "more.txt"))
    assert "Zyrtec" in lm.words and "zyrtec" not in lm.words


@pytest.mark.parametrize("form", ["iARPA", "qARPA 3 256 256 256"])
def test_the_forms_of_irstlm_are_not_taken_for_arpa(make_lm, write, form):
    with pytest.raises(InputError, match="compile-lm"):
        make_lm(arpa=write(f"{form}\n\n{(SAMPLE_DIR / 'lm/3gram.arpa').read_text()}"))


@pytest.mark.parametrize(
    ("key", "content", "said"),
    [
        ("lm.text", "<s> a </s>\na <s> a\n", "edges of sentences: 3"),
        ("lm.arpa", unigrams(["a", "#0", "<eps>"]), "1 kept, 2 dropped"),
        ("lm.fst", "0 1 <s> <s>\n1 2 a a\n2 3 #1 <eps>\n3\n", "on 2 arcs"),
    ],
)
def test_reserved_symbols_are_counted(run, write, key, content, said):
    stages = run(LANG | {key: write(content), "data_dir": str(SAMPLE_DIR)}).stages
    assert any(said in note.text for stage in stages for note in stage.notes)


@pytest.mark.parametrize(("unit", "name"), [("word", "words"), ("char", "characters"), ("token", "tokens")])
def test_the_summary_names_what_it_counts(run, write, unit, name):
    text = write("play some jazz\nstop it\n")
    tokens = {"lang.tokens": write((SAMPLE_DIR / "lang_char/tokens.txt").read_bytes(), "tokens.txt")}
    record = run(tokens | {"lm.text": text, "lm.unit": unit, "eval.text": text, "eval.text_ids": False}, "lm")
    lines = "\n".join(note.text for stage in record.stages for note in stage.notes)
    assert re.search(rf"from \d+ {name} in 2 sentences", lines)
    assert re.search(rf"of \d+ {name} unknown", lines)
