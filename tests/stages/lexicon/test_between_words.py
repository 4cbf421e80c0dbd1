"""Separators, silence and pronunciation probabilities, against brute force."""

import math
import random
import re
from itertools import product

import pytest

from tests.support.builders import BLANK, Task, arpa_text, random_ngrams
from tests.support.ctc import TOPOLOGIES
from tests.support.inputs import reader_of, refusal, settings_for, unigrams

pytestmark = pytest.mark.bounds
OPTIMIZERS = ["direct", "determinize_star", "determinize"]
LETTERS = [BLANK, "a", "|", "b"]
# Prefixes of one another, and homophones.
WORDS = ["a", "ab", "AB", "aba", "b", "bb"]
SENTENCES = {
    "exact": r"([ab]+\|)*",
    "closing": r"\|*([ab]+\|+)*",
    "between": r"[ab|]*",
}


def check_separators(run, tmp_path, seed, mode, settings):
    task = Task(LETTERS, [], random_ngrams(random.Random(seed), WORDS, order=seed % 3 + 1))
    read = reader_of(run(settings_for(tmp_path, LETTERS, arpa=arpa_text(task.ngrams)) | settings), LETTERS)
    for text in ("".join(tokens) for size in range(1, 6) for tokens in product("ab|", repeat=size)):
        choices = [[word for word in WORDS if word.lower() == part] for part in text.split("|") if part]
        sentences = product(*choices) if re.fullmatch(SENTENCES[mode], text) else ()
        assert read(text) == pytest.approx(
            {words: task.sentence_cost(words) for words in sentences}, abs=0.01
        ), text


@pytest.mark.parametrize("mode", SENTENCES)
@pytest.mark.parametrize("seed", range(3))
def test_separators_cost_nothing_where_they_are_allowed(run, tmp_path, seed, mode):
    check_separators(run, tmp_path, seed, mode, {"lang.separators": mode})


@pytest.mark.parametrize(
    "settings",
    [*({"optimize": name} for name in OPTIMIZERS[1:]), *({"topology": name} for name in TOPOLOGIES)],
    ids=str,
)
def test_every_optimizer_and_topology_has_them(run, tmp_path, settings):
    check_separators(run, tmp_path, 5, "between", settings)


@pytest.mark.parametrize(("lexicon", "may_be_absent"), [("a a |\n", False), ("a a\n", True), (None, True)])
def test_only_a_lexicon_can_demand_the_last_separator(run, tmp_path, lexicon, may_be_absent):
    read = reader_of(run(settings_for(tmp_path, LETTERS, lexicon, arpa=unigrams("a"))), LETTERS)
    assert set(read("|a||a||")) == {("a", "a")}
    assert bool(read("a|a")) == may_be_absent


@pytest.mark.parametrize("optimize", OPTIMIZERS)
def test_a_separator_inside_one_spelling_gets_into_no_other(run, tmp_path, optimize):
    lexicon = {"a_b": "a|b", "a_a": "a|a", "bb": "bb", "ba": "ba"}
    text = "".join(f"{word} {' '.join(spelling)}\n" for word, spelling in lexicon.items())
    settings = settings_for(tmp_path, LETTERS, text, arpa=unigrams(list(lexicon)))
    read = reader_of(run(settings | {"optimize": optimize}), LETTERS)
    for word, spelling in lexicon.items():
        assert set(read(spelling)) == set(read(spelling.replace("|", "||") + "|")) == {(word,)}
    assert not read("b|b|")


def test_chinese_needs_no_separator_but_may_have_one(run, tmp_path):
    names = [BLANK, *"|你好a"]
    read = reader_of(run(settings_for(tmp_path, names, arpa=unigrams(["你", "好", "a"]))), names)
    assert set(read("你好")) == set(read("|你||好|")) == {("你", "好")}
    assert set(read("你a")) == {("你", "a")}


def test_a_word_that_is_just_the_separator_is_never_made_up(run, tmp_path):
    record = run(settings_for(tmp_path, LETTERS, "a a\nb b\n<SIL> |\n", arpa=unigrams(["a", "b", "<SIL>"])))
    assert set(reader_of(record, LETTERS)("a")) == set(reader_of(record, LETTERS)("a|")) == {("a",)}


def costs_with_silence(task, chances, probability, tokens, words=()):
    """Each reading of `tokens` and its cost, from a point at which silence may stand."""
    choices = [(tokens, 1 - probability)] + [(tokens[1:], probability)] * (tokens[:1] == ("S",))
    for rest, chance in choices:
        if not rest:
            yield words, task.sentence_cost(words) - math.log(chance)
        for (word, spelling), variant in chances.items():
            if rest[: len(spelling)] == spelling:
                later = costs_with_silence(task, chances, probability, rest[len(spelling) :], (*words, word))
                yield from ((reading, cost - math.log(chance * variant)) for reading, cost in later)


@pytest.mark.parametrize("optimize", OPTIMIZERS)
@pytest.mark.parametrize("seed", range(2))
def test_silence_and_pronunciations_have_their_probabilities(run, tmp_path, seed, optimize):
    task, names, probability = Task.random(seed, letters="ab"), [BLANK, *"abS"], (0.3, 0.8)[seed]
    chances = {entry: random.Random(str(entry)).choice([1, 0.5, 0.1]) for entry in task.lexicon}
    lexicon = "".join(
        f"{word} {chance} {' '.join(spelling)}\n" for (word, spelling), chance in chances.items()
    )
    options = {"silence": "S", "silence_probability": probability}
    settings = settings_for(tmp_path, names, lexicon, arpa=arpa_text(task.ngrams), **options)
    read = reader_of(run(settings | {"optimize": optimize}), names)
    for tokens in (tokens for size in range(1, 5) for tokens in product("abS", repeat=size)):
        readings = sorted(costs_with_silence(task, chances, probability, tokens), key=lambda pair: -pair[1])
        assert read(tokens) == pytest.approx(dict(readings), abs=0.01), tokens


@pytest.mark.parametrize("optimize", OPTIMIZERS)
@pytest.mark.parametrize("mode", SENTENCES)
def test_separators_may_stand_on_both_sides_of_silence(run, tmp_path, mode, optimize):
    names = [*LETTERS, "S"]
    allowed = {
        "exact": r"(S\|?)?(a\|(S\|?)?)*",
        "closing": r"\|*(S\|*)?(a\|+(S\|*)?)*",
        "between": r"\|*(S\|*)?(a\|+(S\|*)?)*a?",
    }[mode]
    options = {"silence": "S", "silence_probability": 0.2, "separators": mode}
    settings = settings_for(tmp_path, names, arpa=unigrams("a"), **options)
    read = reader_of(run(settings | {"optimize": optimize}), names)
    for text in ("".join(tokens) for size in range(1, 7) for tokens in product("a|S", repeat=size)):
        words, silences = text.count("a"), text.count("S")
        cost = -math.log(0.1 ** (words + 1) * 0.2**silences * 0.8 ** (words + 1 - silences))
        expected = {("a",) * words: cost} if re.fullmatch(allowed, text) else {}
        assert read(text) == pytest.approx(expected, abs=0.01), text


@pytest.mark.parametrize(
    ("tokens", "lexicon", "unknown"),
    [
        ("| a b", "ab a b", "b a a |"),
        ("▁a ▁b a b", "ab ▁a b", "▁b a a"),
        ("a@@ b@@ a b", "ab a@@ b", "b@@ a@@ a"),
    ],
)
def test_an_unknown_word_is_one_word_to_silence(run, tmp_path, tokens, lexicon, unknown):
    names, spoken = [BLANK, *tokens.split(), "<sil>"], unknown.split()
    settings = settings_for(tmp_path, names, lexicon, arpa=unigrams(["ab"])) | {"open_vocabulary": True}
    plain = reader_of(run(settings), names)(spoken)
    read = reader_of(run(settings | {"lang.silence": "<sil>", "lang.silence_probability": 0.9}), names)
    assert plain
    for before, after in product([0, 1], repeat=2):
        chance = (0.1, 0.9)[before] * (0.1, 0.9)[after]
        expected = {words: cost - math.log(chance) for words, cost in plain.items()}
        assert read(["<sil>"] * before + spoken + ["<sil>"] * after) == pytest.approx(expected, abs=1e-3)
    for cut in range(1, len(spoken)):
        assert not read([*spoken[:cut], "<sil>", *spoken[cut:]])


def test_the_lm_may_have_a_word_named_like_the_silence(run, tmp_path):
    names = [BLANK, "AH", "SIL"]
    settings = settings_for(tmp_path, names, "<silence> AH\n", arpa=unigrams(["<silence>"]), silence="SIL")
    assert set(reader_of(run(settings), names)(["SIL", "AH"])) == {("<silence>",)}


def test_the_silence_must_be_a_token(run, tmp_path):
    settings = settings_for(tmp_path, [BLANK, "AH", "SIL"], "a AH\n", arpa=unigrams("a"), silence="SILL")
    assert "Did you mean SIL?" in refusal(run, settings)
