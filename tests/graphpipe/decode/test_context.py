"""A request's lists give what the same lists give when they are built in."""

import gc
import random
import tracemalloc
from string import ascii_lowercase

import pytest

from graphpipe import Recognizer
from graphpipe.errors import ConfigError
from tests.support.emissions import clear_speech, sample_settings
from tests.support.graphs import Graph
from tests.support.recognizers import (
    LETTERS,
    PIECES,
    brute_force,
    costs_of,
    noise,
    recognizer_of,
    spelled_task,
)

pytestmark = pytest.mark.bounds
WORDS = ["a", "b", "ab", "bb", "bab"]
MODELS = {
    "letters": (LETTERS, {}),
    "pieces": (PIECES, {}),
    "weights": (LETTERS, {"lm.scale": 0.6, "lm.word_bonus": 1.5}),
    "silence": ([*PIECES, "<sil>"], {"lang.silence": "<sil>"}),
}


def drawn_list(seed, longest=2):
    rng = random.Random(seed)
    return {" ".join(rng.choices(WORDS, k=rng.randint(1, longest))): rng.randint(1, 6) for _ in range(5)}


def saved(path, weights):
    path.write_text("".join(f"{phrase}\t{weight}\n" for phrase, weight in weights.items()))
    return str(path)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("seed", range(4))
def test_a_slot_has_the_words_and_costs_of_the_list_built_in(run, tmp_path, model, seed):
    tokens, keys = MODELS[model]
    settings = spelled_task(tmp_path, seed, tokens, ["<X_SLOT>"]) | keys
    fixed, given, options = drawn_list(seed), drawn_list(seed + 100), {"boost": seed, "normalize": seed != 3}
    (tmp_path / "both.txt").write_text(
        "".join(f"{p}\t{w}\n" for each in (fixed, given) for p, w in each.items())
    )
    scores = noise(seed, 5 if len(tokens) == 4 else 4, len(tokens))
    built = run(settings | {"slots": {"X": {"file": str(tmp_path / "both.txt")} | options}})
    expected = brute_force(Graph.of(built.out), scores)
    slot = {"file": saved(tmp_path / "fixed.txt", fixed), "runtime": True} | options
    recognizer = recognizer_of(run, settings | {"slots": {"X": slot}})
    result = recognizer.decode(scores, recognizer.context(slots={"X": given}), nbest=5000)
    assert costs_of(result) == pytest.approx(expected, abs=5e-3)


@pytest.mark.parametrize("has_boosts", [True, False])
@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("seed", range(4))
def test_hotwords_gain_what_they_do_in_a_built_graph(run, tmp_path, model, seed, has_boosts):
    tokens, keys = MODELS[model]
    settings, hotwords = spelled_task(tmp_path, seed, tokens) | keys, drawn_list(seed, longest=3)
    # At run time a new word may also stand outside its phrases, as it can here in both.
    hotwords |= {word: 0 for phrase in hotwords for word in phrase.split() if word not in hotwords}
    file = tmp_path / "hotwords.txt"
    saved(file, hotwords) if has_boosts else file.write_text("\n".join(hotwords))
    scores = noise(seed, 5 if len(tokens) == 4 else 4, len(tokens))
    expected = brute_force(Graph.of(run(settings | {"hotwords.file": str(file)}).out), scores)
    recognizer = recognizer_of(run, settings)
    for given in (hotwords if has_boosts else list(hotwords), file):
        result = recognizer.decode(scores, recognizer.context(hotwords=given), nbest=5000)
        assert costs_of(result) == pytest.approx(expected, abs=5e-3)
    built_in = recognizer_of(run, settings | {"hotwords.file": str(file)})
    assert costs_of(built_in.decode(scores, nbest=5000)) == pytest.approx(expected, abs=5e-3)


@pytest.fixture
def assistant(run, tmp_path):
    """A recognizer of letters with a run-time slot, which also stands inside a grammar."""
    (tmp_path / "text.txt").write_text("call <NAME_SLOT> now\ncall home\nmeet <PAIR_SLOT>\n")
    (tmp_path / "pair.gram").write_text(
        "#JSGF V1.0;\ngrammar p;\npublic <p> = <NAME_SLOT> and <NAME_SLOT>;\n"
    )
    slots = {"NAME": {"runtime": True}, "PAIR": str(tmp_path / "pair.gram")}
    (tmp_path / "tokens.txt").write_text("\n".join(["<blk>", "|", *ascii_lowercase]))
    keys = {"lang.tokens": str(tmp_path / "tokens.txt"), "lm.text": str(tmp_path / "text.txt")}
    return Recognizer(run(keys | {"slots": slots, "target": "python"}).out)


def speech(recognizer, text):
    return clear_speech(list(recognizer.tokens), text.replace(" ", "|"))


def test_each_request_hears_its_own_names_with_their_times(assistant):
    scores = speech(assistant, "call zoe quy now")
    mine, yours = (assistant.context(slots={"NAME": [name, "bob"]}) for name in ("zoe quy", "zoe guy"))
    (slot,) = assistant.decode(scores, mine).slots
    assert (slot.name, slot.spoken, slot.start, slot.end) == ("NAME", "zoe quy", 0.2, 0.46)
    assert assistant.decode(scores, yours).text == "call zoe guy now"
    assert not assistant.decode(scores).slots
    results = assistant.decode_batch([scores] * 40, [mine, yours] * 20)
    assert [result.slots[0].spoken for result in results] == ["zoe quy", "zoe guy"] * 20


def test_a_slot_comes_before_those_inside_it(assistant):
    result = assistant.decode(speech(assistant, "meet al and bo"), assistant.context({"NAME": ["al", "bo"]}))
    assert [(slot.name, slot.spoken) for slot in result.slots] == [
        ("PAIR", "al and bo"),
        ("NAME", "al"),
        ("NAME", "bo"),
    ]


def test_entries_without_a_spelling_are_listed(assistant):
    names = ["北京 ann", "  ann\tlee\r\n", "", "<eps>"]
    context = assistant.context(slots={"NAME": names}, hotwords=["zydeco", "a 東"])
    assert context.dropped == (("NAME", "北京 ann", "北京"), ("NAME", "<eps>", "<eps>"), (None, "a 東", "東"))
    assert (
        assistant.decode(speech(assistant, "call ann lee now zydeco"), context).text
        == "call ann lee now zydeco"
    )
    assert (
        assistant.decode(speech(assistant, "call home"), assistant.context({"NAME": ["東"]})).text
        == "call home"
    )


@pytest.mark.parametrize(
    ("lists", "message"),
    [
        ({"slots": {"NAMES": ["al"]}}, "Did you mean NAME"),
        ({"slots": {"PAIR": ["al"]}}, r"slots.PAIR.runtime=true"),
        ({"slots": ["al"]}, "must map names"),
        ({"slots": {"NAME": "al"}}, "one str, not a list"),
        ({"slots": {"NAME": ["al", float("nan")]}}, "not text"),
        ({"slots": {"NAME": {"al": -1}}}, "negative"),
        ({"hotwords": {"al": "5"}}, "Give a number"),
        ({"hotwords": {"al": 60}}, "nobody said"),
    ],
)
def test_lists_of_the_wrong_shape_are_refused(assistant, lists, message):
    with pytest.raises(ConfigError, match=message):
        assistant.context(**lists)


@pytest.mark.parametrize("kind", ["slots", "hotwords"])
def test_two_thousand_names_take_under_a_megabyte(assistant, kind):
    rng = random.Random(0)
    words = ["".join(rng.choices(ascii_lowercase, k=rng.randint(4, 8))) for _ in range(4000)]
    names = [f"{first} {last}" for first, last in zip(words[::2], words[1::2], strict=True)]
    lists = {kind: {"NAME": names} if kind == "slots" else names}
    assistant.context(**lists)
    tracemalloc.start()
    context = assistant.context(**lists)
    gc.collect()
    size, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert size < 1e6 and not context.dropped


def test_a_static_graph_refuses_a_runtime_slot(run):
    with pytest.raises(ConfigError, match="target=python"):
        run(sample_settings(lm="3gram_slots") | {"slots": {"DATE": {"runtime": True}}})


@pytest.mark.parametrize("hotword", ["Play Zydeco", "play zydeco", "PLAY ZYDECO"])
def test_a_hotword_gains_inside_a_slot_in_any_letter_case(run, tmp_path, hotword):
    (tmp_path / "lm.txt").write_text("call <NAME>\nplay the news\n")
    (tmp_path / "tokens.txt").write_text("\n".join(tokens := ["<blk>", "|", *ascii_lowercase]))
    settings = {"lang.tokens": str(tmp_path / "tokens.txt"), "lm.text": str(tmp_path / "lm.txt")}
    recognizer = Recognizer(run(settings | {"slots": {"NAME": {"runtime": True}}, "target": "python"}).out)
    scores, slots = clear_speech(tokens, "call|play|zydeco|"), {"NAME": ["Play Zydeco"]}
    plain = recognizer.decode(scores, recognizer.context(slots))
    favoured = recognizer.decode(scores, recognizer.context(slots, {hotword: 12}))
    assert [slot.written for slot in favoured.slots] == ["Play Zydeco"]
    assert favoured.cost == pytest.approx(plain.cost - 12, abs=1e-3)
