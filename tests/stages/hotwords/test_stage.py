"""Hotwords from the list to the finished graph."""

import itertools
import math
import random

import pytest

from graphpipe.errors import InputError
from tests.support.builders import Task
from tests.support.decoders import kaldi_decoder
from tests.support.emissions import clear_speech
from tests.support.graphs import Graph, read_table
from tests.support.spelled import LETTERS, frames_of, write_task

NGRAMS = {
    ("<s>",): (-99, -0.5),
    ("</s>",): (-1, None),
    **{(word,): (-score, -0.3) for word, score in [("a", 1), ("bad", 2), ("cab", 3), ("dab", 4)]},
    ("a", "bad"): (-0.5, -0.2),
    ("bad", "cab"): (-0.4, -0.1),
    ("cab", "dab"): (-0.6, None),
    ("a", "bad", "cab"): (-0.1, None),
    ("bad", "cab", "dab"): (-0.2, None),
}


@pytest.fixture
def build(run, tmp_path):
    """Builds with a list, and gives a function from tokens to the cost of each reading."""

    def build(hotwords, settings=None, tokens=LETTERS, ngrams=NGRAMS):
        files = write_task(tmp_path, tokens, ngrams)
        if hotwords is not None:
            (tmp_path / "hotwords.txt").write_text(hotwords, encoding="utf-8")
            files["hotwords.file"] = str(tmp_path / "hotwords.txt")
        run(files | (settings or {}))
        graph = Graph.of(tmp_path / "out")
        return lambda text: {" ".join(w): c for w, c in graph.readings(frames_of(tokens, text)).items()}

    return build


@pytest.mark.parametrize("optimize", ["direct", "determinize_star", "determinize"])
@pytest.mark.parametrize("seed", range(3))
def test_each_sentence_gains_the_boosts_of_its_hotwords(run, tmp_path, seed, optimize):
    task, rng = Task.random(seed, num_words=3), random.Random(seed)
    boosts = {tuple(rng.choices(["w0", "w1", "w2"], k=size)): rng.randint(1, 9) for size in (1, 2, 2, 3)}
    (tmp_path / "list").write_text(
        "".join(f"{' '.join(words)}\t{boost}\n" for words, boost in boosts.items())
    )
    run(task.write(tmp_path) | {"hotwords.file": str(tmp_path / "list"), "optimize": optimize})
    graph = Graph.of(tmp_path / "out")
    for entries in itertools.product(task.lexicon[:3], repeat=3):
        tokens = [token for _, spelling in entries for token in spelling]
        expected = {
            words: task.sentence_cost(words)
            - sum(boosts.get(words[a:b], 0) for a, b in itertools.combinations(range(len(words) + 1), 2))
            for words in task.sentences_spelled(tokens)
        }
        assert graph.readings(frames_of(task.tokens, tokens)) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("hotwords", ["bad cab\t2", "BAD Cab :2", "bad cab\t1\nBad cab\t2"])
def test_the_context_before_and_after_a_phrase_is_kept(build, hotwords):
    plain, boosted = build(None, {"lm.scale": 0.5}), build(hotwords, {"lm.scale": 0.5})
    assert boosted("a|bad|cab|dab|")["a bad cab dab"] == pytest.approx(
        plain("a|bad|cab|dab|")["a bad cab dab"] - 2
    )
    assert boosted("a|bad|dab|") == pytest.approx(plain("a|bad|dab|"))


def test_a_new_word_costs_as_a_typical_one_and_only_in_its_phrase(build):
    readings = build("a dad cab", {"hotwords.boost": 4})
    backoffs, words = 0.5 + 0.3 + 0.3, 1 + 2.5 + 3 + 1
    assert readings("a|dad|cab|") == pytest.approx(
        {"a dad cab": (backoffs + words) * math.log(10) - 4}, abs=1e-3
    )
    assert readings("a|dad|") == readings("dad|cab|") == {}


def test_an_entry_that_cannot_be_spelled_is_dropped_whole_and_listed(build, tmp_path):
    readings = build("cab\n\ndad xyz\n<unk>\n\nbad\n")
    assert (tmp_path / "out/dropped_hotwords.txt").read_text() == "3\tdad xyz\txyz\n4\t<unk>\t<unk>\n"
    assert readings("dad|") == {}
    assert "dad" not in (tmp_path / "out/words.txt").read_text()
    build("cab\n")
    assert not (tmp_path / "out/dropped_hotwords.txt").exists()


def test_unsegmented_chinese_is_favoured_as_one_word_and_as_the_words_of_the_lm(build):
    ngrams = {
        ("<s>",): (-99, 0),
        ("</s>",): (-1, None),
        ("北京",): (-1, 0),
        ("大学",): (-1, 0),
        ("北京", "大学"): (-0.1, None),
    }
    task = {"tokens": ["<blk>", *"北京大学达摩"], "ngrams": ngrams}
    plain, boosted = build(None, **task), build("北京大学\t2\n达摩\n", **task)
    assert boosted("北京大学")["北京 大学"] == pytest.approx(plain("北京大学")["北京 大学"] - 2)
    assert boosted("北京达摩").keys() == {"北京 达摩"}


@pytest.mark.parametrize(
    ("counts", "expected"), [((999999, 999), [4, 2]), ((99, 9), [4, 2]), ((3, 1), [4, 2]), ((0, 0), [0, 0])]
)
def test_counts_of_any_size_stay_within_the_default_boost(build, counts, expected):
    settings = {"hotwords.boost": 4, "hotwords.weights_are": "counts"}
    plain, boosted = build(None), build("bad\t{}\ncab\t{}\n".format(*counts), settings)
    gains = [plain(f"{word}|")[word] - boosted(f"{word}|")[word] for word in ("bad", "cab")]
    assert gains == pytest.approx(expected, abs=1e-3)


def test_an_empty_list_gives_the_plain_graph(build, tmp_path):
    build(None)
    plain = (tmp_path / "out/TLG.fst").read_bytes()
    build("\n")
    assert (tmp_path / "out/TLG.fst").read_bytes() == plain


@pytest.mark.parametrize(
    ("hotwords", "message"),
    [
        ("xyz\n", "no hotword can be spelled"),
        ("a\t1\nbad\t-1e9", ":2: .*below"),
        ("a\t15\nbad\t16", "(?s):2: .*hotwords.weights_are=counts"),
        ("a :5000", "(?s):1: .*hotwords.weights_are=counts"),
        ("a " * 101, ":1: .*100 words"),
    ],
)
def test_bad_lists_are_refused(build, hotwords, message):
    with pytest.raises(InputError, match=message):
        build(hotwords)


def test_a_large_gain_does_not_push_what_was_said_out_of_a_decoders_beam(run, tmp_path):
    ngrams = {(word,): (-1, None) for word in ("<s>", "</s>", "bad", "cab")}
    (tmp_path / "hot.txt").write_text("dddabcdabcd\ndcbacbacbac\n")
    out = run(write_task(tmp_path, LETTERS, ngrams) | {"hotwords.file": str(tmp_path / "hot.txt")}).out
    spoken = ["bad|cab|", "dddabcdabcd|"]
    heard = kaldi_decoder(out / "TLG.fst", [clear_speech(LETTERS, each, margin=4) - 4 for each in spoken])
    words = read_table(out / "words.txt")
    assert [[words[word] for word in each] for each in heard] == [["bad", "cab"], ["dddabcdabcd"]]


@pytest.mark.parametrize("boost", [3, -3])
@pytest.mark.parametrize("hotword", ["bad cab", "Bad Cab", "BAD cab"])
def test_a_hotword_gains_as_much_in_a_slot_of_another_letter_case(build, tmp_path, hotword, boost):
    (tmp_path / "songs.txt").write_text("Bad Cab\n")
    slot = {"slots": {"SONG": str(tmp_path / "songs.txt")}}
    ngrams = NGRAMS | {("<SONG_SLOT>",): (-1, None)}
    plain = build(None, slot, ngrams=ngrams)("bad|cab|")
    boosted = build(f"{hotword}\t{boost}\n", slot, ngrams=ngrams)("bad|cab|")
    assert len(plain) == 2
    assert boosted == pytest.approx({words: cost - boost for words, cost in plain.items()}, abs=1e-2)


def test_words_of_the_lm_that_differ_in_case_stay_apart(build):
    ngrams = NGRAMS | {("BAD",): (-1, None), ("bad",): (-1, None)}
    plain, boosted = (build(listed, {}, ngrams=ngrams)("bad|") for listed in (None, "BAD\t3\n"))
    assert sorted(plain[words] - boosted[words] for words in plain) == pytest.approx([0, 3], abs=1e-2)
