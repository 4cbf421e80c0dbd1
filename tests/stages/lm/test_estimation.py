import gzip
import random
import subprocess

import pytest

from graphpipe import parallel
from graphpipe.config.sample import SAMPLE_DIR
from graphpipe.errors import GraphpipeError
from graphpipe.lm import counting, text_file
from tests.support.lms import PlainLm, figures, random_text
from tests.support.outside import require_program, shared

pytestmark = pytest.mark.bounds


def lmplz(text, order, cutoffs, folder):
    command = [require_program("lmplz"), "-o", order, "-S", "20M", "--vocab_estimate", 1000, "-T", folder]
    command += ["--discount_fallback", "--text", text, "--arpa", folder / "kenlm.arpa", "--prune", *cutoffs]
    subprocess.run(map(str, command), check=True, capture_output=True)
    return PlainLm.read(folder / "kenlm.arpa")


@pytest.mark.parametrize("order", [1, 2, 3, 4, 5])
@pytest.mark.parametrize(("sentences", "num_words"), [(8, 10), (400, 30), (1000, 2000)])
def test_matches_lmplz(make_lm, write, tmp_path, order, sentences, num_words):
    text = write(random_text(order, sentences, num_words))
    make_lm(text=text, order=order).assert_same(lmplz(text, order, [0], tmp_path))


@pytest.mark.parametrize("cutoffs", [[0, 1], [0, 0, 1], [0, 1, 2, 4], [1], [2, 2, 3]])
def test_cutoffs_match_lmplz(make_lm, write, tmp_path, cutoffs):
    text = write(random_text(0, 1500, 500))
    make_lm(text=text, order=4, cutoffs=cutoffs).assert_same(lmplz(text, 4, cutoffs, tmp_path))


def test_real_text_matches_lmplz(make_lm, write, tmp_path):
    transcripts = shared("data/speech/text")
    text = write("".join(line.split(" ", 1)[1] for line in transcripts.read_text().splitlines(True)))
    make_lm(text=str(transcripts), text_ids=True).assert_same(lmplz(text, 3, [0], tmp_path))


@pytest.mark.parametrize("seed", range(30))
def test_every_history_sums_to_one(make_lm, write, seed):
    rng = random.Random(seed)
    text = random_text(seed, rng.choice([1, 2, 5, 40]), rng.choice([2, 5, 30])) * rng.choice([1, 1, 2, 50])
    cutoffs = sorted(rng.choices([0, 0, 0, 1, 3], k=2))
    lm = make_lm(text=write(text), order=rng.randint(1, 6), cutoffs=cutoffs)
    lm.assert_normalised()
    assert all(lm.p(ngram, word) > 1e-12 for ngram in lm.ngrams for word in lm.words)


def test_one_word_is_enough(run, write):
    record = run({"lm.text": write("yes"), "lm.order": 9}, "lm")
    assert figures(record, "lm")["ngrams"] == [4, 2, 1]
    assert figures(record, "lm")["fixed_discount_orders"] == [1, 2, 3]


def test_a_cutoff_alone_keeps_every_word(make_lm, write):
    lm = make_lm(text=write("a b\na b\na c\n"), cutoffs=1)
    assert ("c",) in lm.ngrams and ("a", "b") in lm.ngrams and ("a", "c") not in lm.ngrams


def test_blocks_and_threads_do_not_change_the_bytes(run, write, tmp_path, monkeypatch):
    settings = {"lm.text": write(random_text(0, 500, 100)), "lm.order": 4, "lm.prune": 1e-5}
    settings["lm.mix"] = write(random_text(1, 100, 200), "more.txt")
    whole = (run(settings | {"threads": 1}, "lm").out / "lm.arpa").read_bytes()
    monkeypatch.setattr(parallel, "BLOCK_SIZE", 97)
    monkeypatch.setattr(counting, "MAX_PAIRS", 2000)
    monkeypatch.setattr(text_file, "BLOCK_CHARACTERS", 100)
    record = run(settings | {"threads": 3, "cache_dir": str(tmp_path / "other")}, "lm")
    assert (record.out / "lm.arpa").read_bytes() == whole


CLEAN = "turn on the light\nturn it off\nthe light is on\ncall me\nturn on the radio\n"


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r").rstrip(),
        "\n" + CLEAN.replace("\n", " \n\n\t").replace(" ", " \t"),
        "".join(f"<s> {line} </s>\n" for line in CLEAN.splitlines()),
        gzip.compress(CLEAN.encode(), mtime=0),
    ],
    ids=["bom-crlf", "cr", "blanks", "marks", "gzip"],
)
def test_text_as_users_save_it(make_lm, write, saved):
    name = "saved.gz" if isinstance(saved, bytes) else "saved.txt"
    assert make_lm(text=write(saved, name)) == make_lm(text=write(CLEAN))


def test_only_spaces_and_tabs_separate_words(make_lm, write):
    assert make_lm(text=write("a\u3000b C# x\xa0y\n")).words == ["<unk>", "</s>", "a\u3000b", "C#", "x\xa0y"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n\n", "holds no words"),
        ("café\n".encode("latin-1"), "not UTF-8"),
        ("hello\n".encode("utf-16-le"), "not UTF-8"),
        ("a\nb <eps>\n", r"text.txt:2: <eps>"),
        ((SAMPLE_DIR / "lm/3gram.arpa").read_text(), "is an ARPA file"),
        ("今天天气很好\n我想订一家酒店\n", "lm.unit=char"),
    ],
    ids=["empty", "latin-1", "utf-16", "epsilon", "arpa", "unsegmented"],
)
def test_wrong_text_is_refused(make_lm, write, text, message):
    with pytest.raises(GraphpipeError, match=message):
        make_lm(text=write(text))


@pytest.mark.parametrize("word", ["Hello,", "new\xa0york"])
def test_stray_characters_are_reported(run, write, word):
    notes = run({"lm.text": write(f"{word} world\n")}, "lm").stages[0].notes
    assert any(note.topic == "warning" and repr(word) in note.text for note in notes)


def test_characters_are_counted_and_tags_stay_whole(make_lm, write):
    by_character = make_lm(text=write("我想去<CITY_SLOT>玩\n去 $HOTEL 住𠮷\n"), unit="char")
    assert by_character == make_lm(text=write("我 想 去 <CITY_SLOT> 玩\n去 $HOTEL 住 𠮷\n"))


def tagged(run, write, text, slots, unit="word"):
    files = {name: write(phrases, f"{name}.txt") for name, phrases in slots.items()}
    record = run({"lm.text": write(text), "lm.tag_slots": True, "lm.unit": unit, "slots": files}, "lm")
    return PlainLm.read(record.out / "lm.arpa")


def test_tagging_ignores_case_and_weights(run, make_lm, write):
    lm = tagged(
        run, write, "fly to new york\nnew shoes\nto <CITY_SLOT>\n", {"CITY": "New York\t3\nRome\t1\n"}
    )
    assert lm == make_lm(text=write("fly to <CITY_SLOT>\nnew shoes\nto <CITY_SLOT>\n"))


def test_tagging_of_unsegmented_text(run, make_lm, write):
    lm = tagged(run, write, "我想去北京大学\n", {"PLACE": "北京\n北京 大学\n"}, "char")
    assert lm == make_lm(text=write("我 想 去 <PLACE_SLOT>\n"))


@pytest.mark.parametrize("seed", range(10))
def test_tagging_takes_the_leftmost_longest_phrase(run, make_lm, write, seed):
    rng = random.Random(seed)
    slots = {name: [rng.choices("abcx", k=rng.randint(1, 4)) for _ in range(4)] for name in "PQ"}
    sentences = [rng.choices("abcd", k=rng.randint(1, 9)) for _ in range(20)]

    def tag(words):
        found = [(len(p), f"<{name}_SLOT>") for name in slots for p in slots[name] if words[: len(p)] == p]
        size, first = max(found, key=lambda match: match[0], default=(1, words[0]))
        return [first, *(tag(words[size:]) if words[size:] else [])]

    def lines(rows):
        return "".join(" ".join(row) + "\n" for row in rows)

    lm = tagged(run, write, lines(sentences), {name: lines(phrases) for name, phrases in slots.items()})
    assert lm == make_lm(text=write(lines(map(tag, sentences))))
