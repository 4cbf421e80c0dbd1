"""The open vocabulary in the finished graph, for each way in which tokens mark words."""

import itertools
import math
import re

import pytest

from graphpipe.errors import ConfigError, GraphpipeError, LimitError
from graphpipe.grammar.open_vocabulary import splice
from graphpipe.stages.open_vocabulary.pieces import join_pieces
from graphpipe.target import OpenFstTarget, registered_targets
from tests.support.builders import BLANK
from tests.support.graphs import Graph
from tests.support.k2_files import K2Graph
from tests.support.spelled import LETTERS, frames_of, write_task

pytestmark = pytest.mark.bounds
LN10 = math.log(10)
OPENFST_GRAPHS = {
    name: of.graph for name, of in registered_targets().items() if issubclass(of, OpenFstTarget)
}
WORDS = ["a", "ab", "bab"]
NGRAMS = {("<s>",): (-99, -0.5), ("</s>",): (-1, None), ("a", "ab"): (-0.2, None)}
NGRAMS |= {(word,): (-1, -0.3) for word in WORDS}
# The tokens, the spellings of WORDS, a pattern for whole sentences, and how their tokens become text.
MODELS = {
    "separator": (
        ["|", "A", "B", "C"],
        ["A |", "A B |", "B A B |"],
        r"([ABC]+\|)+",
        lambda text: text.replace("|", " "),
    ),
    "word start": (
        ["▁", "▁A", "B", "AB", "C"],
        ["▁A", "▁A B", "▁ B AB"],
        r"(▁[ABC]+)+",
        lambda text: text.replace("▁", " "),
    ),
    "wordpiece": (
        ["a", "b", "##a", "##b", "##c"],
        ["a", "a ##b", "b ##a ##b"],
        r"[^#].*",
        lambda text: re.sub("(.)", r" \1", text).replace(" # # ", ""),
    ),
    "continuation": (
        ["a@@", "b@@", "a", "b", "c"],
        ["a", "a@@ b", "b@@ a@@ b"],
        r".*[^@]",
        lambda text: re.sub("(.)", r"\1 ", text).replace(" @ @ ", ""),
    ),
}


@pytest.fixture
def build(run, tmp_path):
    """Builds with an open vocabulary, and gives a function from tokens to the cost of each reading."""

    def build(settings=None, ngrams=NGRAMS, tokens=LETTERS, lexicon=None):
        run(write_task(tmp_path, tokens, ngrams, lexicon) | {"open_vocabulary": True} | (settings or {}))
        graph = Graph.of(tmp_path / "out")
        return lambda spoken: graph.readings(frames_of(tokens, spoken))

    return build


def cost(readings, sentence):
    return min(cost for labels, cost in readings.items() if join_pieces(labels) == sentence.split())


@pytest.mark.parametrize("optimize", ["direct", "determinize_star", "determinize"])
@pytest.mark.parametrize("model", MODELS)
def test_whole_words_are_read_as_their_text_and_nothing_else_is(build, model, optimize):
    names, spellings, sentence, to_text = MODELS[model]
    lexicon = dict(zip(WORDS, spellings, strict=True))
    readings = build({"optimize": optimize}, tokens=[BLANK, "<unk>", *names], lexicon=lexicon)
    assert readings(["<unk>"]) == {}
    for spoken in (spoken for size in (1, 2, 3, 4) for spoken in itertools.product(names, repeat=size)):
        text = "".join(spoken)
        found = {" ".join(join_pieces(labels)) for labels in readings(spoken)}
        if re.fullmatch(sentence, text):
            assert found == {" ".join(to_text(text).lower().split())}, spoken
        elif model != "separator":
            assert not found, spoken
        else:
            # A separator may also lead and repeat.
            assert found <= {" ".join(to_text(text).lower().split())}, spoken


@pytest.mark.parametrize("target", ["k2", *OPENFST_GRAPHS])
@pytest.mark.parametrize(("model", "spoken"), [("separator", "A | C A B |"), ("word start", "▁A ▁ C AB")])
def test_every_target_spells_the_same_word_at_the_same_cost(build, run, tmp_path, model, spoken, target):
    names, spellings, *_ = MODELS[model]
    tokens = [*names, BLANK] if target == "nemo" else [BLANK, *names]
    task = {"tokens": tokens, "lexicon": dict(zip(WORDS, spellings, strict=True)), "ngrams": NGRAMS}
    expected = cost(build(**task)(spoken.split()), "a cab")
    out = run(write_task(tmp_path, **task) | {"open_vocabulary": True, "target": target}).out
    graph = K2Graph(out / "HLG.pt") if target == "k2" else Graph.of(out, OPENFST_GRAPHS[target])
    assert cost(graph.readings(frames_of(tokens, spoken.split())), "a cab") == pytest.approx(
        expected, abs=1e-3
    )


def test_byte_level_pieces_are_joined_as_text(build):
    tokens = [BLANK, "a", "b", "Ġ", "Ġa", "Ã©", "Ã"]
    readings = build(tokens=tokens, lexicon={"a": "Ġa", "ab": "Ġa b", "bab": "Ġ b a b"})
    assert cost(readings(["b", "Ã©", "Ġa"]), "bé a") < math.inf
    assert readings(["Ġa", "Ã"]) == readings(["Ġa", "Ġ"]) == {}


def test_characters_without_a_separator(build):
    ngrams = {("<s>",): (-99, None), ("</s>",): (-1, None), ("北京",): (-1, None)}
    readings = build(ngrams=ngrams, tokens=[BLANK, *"北京达摩"])("北京达摩")
    assert ("北京", "<w>达", "<+>摩") in readings
    assert {"".join(join_pieces(labels)) for labels in readings} == {"北京达摩"}


def test_known_sentences_keep_their_costs(build):
    closed, opened = build({"open_vocabulary": False}), build()
    assert opened("a|ab|bab|")["a", "ab", "bab"] == pytest.approx(closed("a|ab|bab|")["a", "ab", "bab"])


def test_a_word_like_those_of_the_lexicon_is_cheaper(build):
    readings = build()
    assert cost(readings("abab|"), "abab") < cost(readings("bbaa|"), "bbaa") < cost(readings("dcdc|"), "dcdc")


@pytest.mark.parametrize("unknown", [{}, {("<unk>",): (-2, -0.1)}])
def test_scale_bonus_and_unknown_cost_apply_once_to_each_word(build, unknown):
    plain = build(ngrams=NGRAMS | unknown)
    weighed = build({"lm.scale": 0.5, "lm.word_bonus": 1, "lm.unknown_cost": 7}, NGRAMS | unknown)
    expected = 0.5 * cost(plain("a|dad|cc|"), "a dad cc") - 3 * 1 + 2 * 7
    assert cost(weighed("a|dad|cc|"), "a dad cc") == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("unk", ["<unk>", "<UNK>"])
def test_the_lm_predicts_an_unknown_word_and_what_follows_it(build, unk):
    readings = build(
        ngrams=NGRAMS | {(unk,): (-2, -0.1), ("a", unk): (-0.5, None), (unk, "ab"): (-0.25, None)}
    )
    neutral = cost(readings("bab|dad|bab|"), "bab dad bab")
    assert neutral - cost(readings("a|dad|bab|"), "a dad bab") == pytest.approx((2.3 - 0.5) * LN10, abs=1e-3)
    assert neutral - cost(readings("bab|dad|ab|"), "bab dad ab") == pytest.approx(
        (1.1 - 0.25) * LN10, abs=1e-3
    )


def test_an_unk_that_is_never_to_be_used_counts_as_none(build):
    assert build(ngrams=NGRAMS | {("<unk>",): (-99, None)})("dad|") == pytest.approx(build()("dad|"))


@pytest.mark.parametrize(("score", "advised"), [(-2, False), (-6, True)])
def test_an_unlikely_unk_is_pointed_out(build, tmp_path, score, advised):
    build(ngrams=NGRAMS | {("<unk>",): (score, None)})
    assert ("try lm.unknown_cost=-11" in (tmp_path / "out/manifest.json").read_text()) == advised


@pytest.fixture
def grammar(tmp_path):
    def grammar(text):
        (tmp_path / "G.txt").write_text(text)
        return {"lm.arpa": None, "lm.fst": str(tmp_path / "G.txt")}

    return grammar


def test_a_grammar_takes_unknown_words_where_it_has_unk(build, grammar):
    readings = build(grammar("0 1 a a\n1 2 <unk> <unk>\n0 3 <unk> <unk>\n3 2 bab bab\n2\n"))
    assert [bool(readings(text)) for text in ("a|dad|", "dad|bab|", "dad|", "a|dad|bab|")] == [
        True,
        True,
        False,
        False,
    ]


def test_a_grammar_without_unk_takes_them_between_its_words(build, grammar, monkeypatch):
    settings = grammar("0 1 a a\n1 2 bab bab\n2\n")
    readings = build(settings)
    assert [bool(readings(text)) for text in ("a|dad|bab|cc|", "a|dad|")] == [True, False]
    monkeypatch.setattr(splice, "MAX_COPIED_ARCS", 10)
    with pytest.raises(LimitError, match="3 copies"):
        build(settings | {"lm.unknown_cost": 1})


def test_hotwords_and_unknown_words_go_together(build, tmp_path):
    (tmp_path / "list").write_text("a cab\n")
    readings = build({"hotwords.file": str(tmp_path / "list")})("a|cab|dad|")
    assert min(readings, key=readings.get) == ("a", "cab", "<w>d", "<+>a", "<+>d")


def test_phones_are_refused(build):
    with pytest.raises(ConfigError, match="characters or pieces"):
        build(tokens=[BLANK, "AH", "B"], lexicon={"a": "AH", "ab": "AH B", "bab": "B AH B"})


def test_an_lm_without_words_is_refused(build):
    with pytest.raises(GraphpipeError, match="only tags"):
        build(ngrams={(word,): (-1, None) for word in ("<s>", "</s>", "<unk>")})


def test_a_word_that_looks_like_a_piece_is_refused(build):
    lexicon = {word: " ".join(f"{word}|") for word in WORDS} | {"<+>a": "a |"}
    with pytest.raises(ConfigError, match="taken for a piece"):
        build(ngrams=NGRAMS | {("<+>a",): (-1, None)}, lexicon=lexicon)


@pytest.mark.parametrize(
    ("labels", "words"),
    [("the <w>c <+>at <w> <+>a <w>b", "the cat a b"), ("a b", "a b"), ("a <w>", "a"), ("", "")],
)
def test_join_pieces(labels, words):
    assert join_pieces(labels.split()) == words.split()
