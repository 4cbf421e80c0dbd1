"""LMs over the model's own tokens."""

import random
import re

import pytest

from graphpipe.errors import ConfigError
from graphpipe.target import registered_targets
from tests.support.builders import BLANK, Task, random_ngrams
from tests.support.command import run_command, words_of
from tests.support.emissions import read_lines, write_test_set
from tests.support.graphs import read_table
from tests.support.lms import PlainLm, figures
from tests.support.recognizers import LETTERS, PIECES, noise, recognizer_of
from tests.support.spelled import write_task
from tests.support.tokens_as_spoken import assert_reads_as, collapsed, sure_frames

pytestmark = pytest.mark.bounds
# The tokens, and how a string of them is written.
MODELS = {
    "pieces": (PIECES, lambda names: "".join(names).replace("▁", " ")),
    "letters": (LETTERS, lambda names: "".join(names).replace("|", " ")),
    "continued": ([BLANK, "a@@", "b@@", "a", "b"], lambda names: " ".join([*names, ""]).replace("@@ ", "")),
}
WORDS = [BLANK, "▁go", "▁on", "ing", "▁", "g", "o", "n", "z", "e"]


def unigrams(*words):
    return {(word,): (-1, None) for word in ("<s>", "</s>", *words)}


def random_task(folder, model, seed):
    """The settings, the text of some tokens, and the LM's cost for some columns."""
    tokens, write = MODELS[model]
    ngrams = random_ngrams(random.Random(seed), tokens[1:], 1 + seed % 4)
    task = Task(tokens, [], ngrams)

    def text_of(names):
        return " ".join(write(names).split())

    def readings_of(columns):
        names = tuple(tokens[column] for column in collapsed(columns, [0]))
        return {text_of(names): task.sentence_cost(names)}

    return write_task(folder, tokens, ngrams) | {"report": False}, text_of, readings_of


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("seed", range(4))
def test_every_string_of_frames_costs_what_the_lm_says(run, tmp_path, model, seed):
    settings, text_of, readings_of = random_task(tmp_path, model, seed)
    assert_reads_as(run, settings, noise(seed, 4, len(MODELS[model][0])), readings_of, text_of)


@pytest.mark.parametrize("is_built_in", [True, False])
@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("seed", range(3))
def test_hotwords_gain_only_as_whole_words(run, tmp_path, model, seed, is_built_in):
    settings, text_of, plain = random_task(tmp_path, model, seed)
    boosts = {"ab": 3.0, "b": [1.5, 0.5, -2.0][seed], "a b": 2.0}
    tokens = MODELS[model][0]

    def readings_of(columns):
        ((text, cost),) = plain(columns).items()
        names = [tokens[column] for column in collapsed(columns, [0])]
        written = MODELS[model][1](names)
        # A word in other tokens than its spelling's is not the hotword: one without its mark.
        written = "?" + written if model == "pieces" else written
        written = written + "?" * (model == "continued")
        counts = {phrase: len(re.findall(f"(?= {phrase} )", f" {written} ")) for phrase in boosts}
        return {text: cost - sum(boosts[phrase] * count for phrase, count in counts.items())}

    lists = {"hotwords": boosts}
    if is_built_in:
        (tmp_path / "hot.txt").write_text("".join(f"{text}\t{boost}\n" for text, boost in boosts.items()))
        settings, lists = settings | {"hotwords.file": str(tmp_path / "hot.txt")}, {}
    assert_reads_as(run, settings, noise(seed, 4, len(tokens)), readings_of, text_of, **lists)


def test_a_hotword_brings_in_the_tokens_that_the_lm_lacks(run, tmp_path):
    settings, scores = (
        write_task(tmp_path, WORDS, unigrams("▁go", "▁on", "ing")),
        sure_frames(WORDS, "▁go ▁ z e n"),
    )
    recognizer = recognizer_of(run, settings)
    assert "zen" not in recognizer.decode(scores).text
    assert recognizer.decode(scores, recognizer.context(hotwords=["zen"])).text == "go zen"
    (tmp_path / "hot.txt").write_text("zen\n")
    assert (
        recognizer_of(run, settings | {"hotwords.file": str(tmp_path / "hot.txt")}).decode(scores).text
        == "go zen"
    )


def test_words_have_the_times_of_their_own_tokens(run, tmp_path):
    recognizer = recognizer_of(run, write_task(tmp_path, LETTERS, unigrams("a", "b", "<space>")))
    result = recognizer.decode(sure_frames(LETTERS, f"| a b {BLANK} | {BLANK} | b b |"))
    assert [(word.word, word.start, word.end) for word in result.words] == [
        ("ab", 0.02, 0.06),
        ("b", 0.14, 0.18),
    ]
    assert result.text == result.written == "ab b"


def test_bytes_make_characters(run, tmp_path):
    tokens = [BLANK, "▁caf", "<0xC3>", "<0xA9>"]
    recognizer = recognizer_of(run, write_task(tmp_path, tokens, unigrams(*tokens[1:])))
    result = recognizer.decode(sure_frames(tokens, "▁caf <0xC3> <0xA9>"))
    assert result.text == result.written == result.words[0].word == "café"


@pytest.mark.parametrize("unit", [None, "nemo"])
def test_nemos_characters_are_read_as_ids_and_named_as_pieces(run, tmp_path, unit):
    tokens = ["<unk>", *WORDS[1:], BLANK]
    settings = write_task(tmp_path, tokens, unigrams(*"efgh")) | {"lm.unit": unit}
    settings |= write_test_set(tmp_path, {"u": sure_frames(tokens, "▁go ing ▁on")}, {"u": "going on"})
    out = run(settings, "decode").out
    assert read_lines(out / "hyp.txt") == {"u": "going on"}
    assert list(read_table(out / "words.txt").values())[1:5] == ["▁go", "▁on", "ing", "▁"]


@pytest.mark.parametrize(
    ("tokens", "cut"), [(WORDS, "▁go ing ▁on\n▁ z e n\n"), ([BLANK, *"|GOINZE"], "G O I N G | O N\nZ E N\n")]
)
def test_text_is_cut_as_the_model_writes_it(run, tmp_path, tokens, cut):
    settings = {"lang.tokens": write_task(tmp_path, tokens, unigrams("a"))["lang.tokens"], "lm.order": 4}
    models = []
    for text, unit in [("going on\nzen\n", "token"), (cut, "token"), (cut, "word")]:
        (tmp_path / "text").write_text(text, encoding="utf-8")
        out = run(settings | {"lm.text": str(tmp_path / "text"), "lm.unit": unit}, "lm").out
        models.append(PlainLm.read(out / "lm.arpa"))
    models[0].assert_same(models[2])
    models[1].assert_same(models[2])


@pytest.mark.parametrize("target", sorted(set(registered_targets()) - {"vosk"}))
def test_every_target_builds(run, tmp_path, target):
    tokens = [*WORDS[1:], BLANK] if target == "nemo" else WORDS
    record = run(write_task(tmp_path, tokens, unigrams(*WORDS[1:])) | {"target": target})
    assert figures(record, "lm")["over_tokens"]


@pytest.mark.parametrize(
    ("tokens", "words", "keys", "message"),
    [
        (WORDS, ["▁go", "▁other"], {}, "lm.unit=token"),
        (LETTERS, ["a", "b"], {"lm.unit": "token"}, "no word for |"),
        (WORDS, ["▁go"], {"open_vocabulary": True}, "open_vocabulary needs an LM of words"),
        (WORDS, ["▁go", "<A_SLOT>"], {"slots": {"A": {"runtime": True}}, "target": "python"}, "Slots need"),
    ],
)
def test_refusals_name_the_way_on(run, tmp_path, tokens, words, keys, message):
    with pytest.raises(ConfigError, match=re.escape(message)):
        run(write_task(tmp_path, tokens, unigrams(*words)) | keys)


@pytest.mark.parametrize(("words", "keys"), [(["g", "o", "n"], {}), (["▁go", "on"], {"lm.unit": "word"})])
def test_an_lm_of_words_stays_one(run, tmp_path, words, keys):
    assert "over_tokens" not in figures(run(write_task(tmp_path, WORDS, unigrams(*words)) | keys), "lm")


def test_mixed_and_test_texts_are_cut_too(run, tmp_path):
    (tmp_path / "text").write_text("going on\n")
    settings = write_task(tmp_path, WORDS, unigrams("▁go", "▁on", "ing"))
    settings |= {"eval.text": str(tmp_path / "text"), "eval.text_ids": False}
    assert figures(run(settings), "perplexity")["perplexity"] == pytest.approx(10, rel=1e-3)
    mixed = run(settings | {"lm.mix": str(tmp_path / "text"), "lm.unit": "token"})
    assert figures(mixed, "perplexity")["perplexity"] < 10
    assert "going" not in PlainLm.read(mixed.out / "lm.arpa").words


@pytest.mark.parametrize(("tokens", "cost"), [(PIECES, "9.21"), (LETTERS, "11.51")])
def test_explain_follows_a_sentence_token_by_token(tmp_path, tokens, cost):
    settings = write_task(tmp_path, tokens, unigrams(*tokens[1:])) | {"cache_dir": tmp_path / "cache"}
    assert cost in run_command("explain", "ab b", *words_of(settings)).stdout
