"""Who is to blame for an utterance that was decoded wrongly."""

import math
import random
import re

import kaldi_decoder
import kaldifst
import numpy as np
import pytest

from graphpipe.errors import ConfigError
from tests.support.builders import BLANK, Task
from tests.support.ctc import TOPOLOGIES
from tests.support.graphs import read_table

TOKENS = [BLANK, "|", "a", "b", "c"]
SCORES = {"<s>": -99, "</s>": -0.1, "aa": -0.5, "ab": -0.5, "ac": -4, "bc": -0.5}


def frames(*shares):
    """Each frame as the probabilities of some tokens; the others share a little."""
    rows = np.array([[row.get(token, 1e-9) for token in TOKENS] for row in shares])
    return np.log(rows / rows.sum(axis=1, keepdims=True)).astype(np.float32)


def with_speech(folder, settings, utterances):
    np.savez(folder / "speech.npz", **{name: scores for name, (_, scores) in utterances.items()})
    (folder / "text").write_text("".join(f"{name} {text}\n" for name, (text, _) in utterances.items()))
    return settings | {"eval.emissions": str(folder / "speech.npz"), "eval.text": str(folder / "text")}


@pytest.fixture
def settings(tmp_path):
    lexicon = [(word, (*word, "|")) for word in list(SCORES)[2:]]
    task = Task(TOKENS, lexicon, {(word,): (score, None) for word, score in SCORES.items()})
    utterances = {
        "right": ("AB", frames({"a": 1}, {"b": 1}, {"|": 1})),
        "rare": ("ac", frames({"a": 1}, {"b": 0.25, "c": 0.75}, {"|": 1})),
        "unknown": ("cb", frames({"c": 0.6, "a": 0.4}, {"b": 1}, {"|": 1})),
        "misheard": ("bc", frames({"a": 0.9, "b": 0.1}, {"b": 0.9, "c": 0.1}, {"|": 1})),
        "short": ("ab ab", frames({"a": 1}, {"b": 1})),
    }
    return with_speech(tmp_path, task.write(tmp_path), utterances)


def explained(run, settings, *arguments):
    return run(settings | {"arguments": list(arguments)}, "explain").printouts[0].text


def costs(text, row):
    return [float(cost) for cost in re.search(rf"^{row} +(\S+) +(\S+) +(\S+)", text, re.M).groups()]


@pytest.mark.parametrize(
    ("utterance", "changes", "verdict"),
    [
        ("right", {}, "Decoded rightly."),
        ("rare", {}, "Blame: LM. The reference sounds better by 1.10, but costs 8.06 more"),
        ("rare", {"lm.scale": 0.1}, "Decoded rightly."),
        ("unknown", {}, "Blame: vocabulary. [cb], at the start"),
        ("unknown", {"open_vocabulary": True}, "It must spell out [cb]"),
        ("misheard", {}, "Blame: acoustic model. It prefers the winner by 4.39"),
        ("short", {}, "do not fit in the frames"),
    ],
)
def test_verdicts(run, settings, utterance, changes, verdict):
    assert verdict in explained(run, settings | changes, utterance)


def test_the_beam_is_blamed_where_a_wider_one_finds_the_reference(run, tmp_path):
    """Forty rivals begin better than the reference, and end worse."""
    tokens = [BLANK, "good", "bad", *(f"t{n}" for n in range(41))]
    lexicon = [(f"w{n}", (f"t{n}", "bad" if n else "good")) for n in range(41)]
    task = Task(tokens, lexicon, {(word,): (-1, None) for word in ["<s>", "</s>", *dict(lexicon)]})
    logits = np.full((2, len(tokens)), -30, np.float32)
    logits[0, 3:], logits[0, 3], logits[1, 1:3] = np.linspace(0, 0.1, 41), -4, [0, -10]
    settings = with_speech(tmp_path, task.write(tmp_path), {"late": ("w0", logits)})
    assert "Blame: beam. The reference is cheaper by 5.90" in explained(
        run, settings | {"eval.beam": 2}, "late"
    )
    assert "Decoded rightly" in explained(run, settings, "late")


@pytest.mark.parametrize("separators", ["exact", "closing", "between"])
def test_a_right_reference_costs_what_the_winner_does(run, settings, tmp_path, separators):
    speech = {"u": ("ab", frames({"|": 0.6, BLANK: 0.4}, {"a": 1}, {"b": 1}, {"b": 0.7, "|": 0.3}))}
    text = explained(run, with_speech(tmp_path, settings, speech) | {"lang.separators": separators}, "u")
    assert costs(text, "reference") == pytest.approx(costs(text, "winner"), abs=1e-3)


def test_both_paths_are_given_with_their_costs_and_words(run, settings):
    text = explained(run, settings, "rare")
    for row, share, score in (("reference", 0.75, 4.1), ("winner", 0.25, 0.6)):
        acoustic, graph = -math.log(share), score * math.log(10)
        assert costs(text, row) == pytest.approx([acoustic, graph, acoustic + graph], abs=1e-3)
    assert "1-gram [ac]" in text and "1-gram [ab]" in text


def test_without_an_argument_all_wrong_utterances_are_explained(run, settings):
    text = explained(run, settings)
    assert re.findall(r"^(\w+) +acoustic", text, re.M) == ["rare", "unknown", "misheard", "short"]
    assert text.endswith("Errors in 4 of 5 utterances. Blame: acoustic model 2, LM 1, vocabulary 1.")


def test_other_words_are_a_sentence_and_a_wrong_id_is_named(run, settings):
    assert explained(run, settings, "ab", "bc").startswith("Accepted: ab bc")
    assert explained(run, settings, "rar").endswith("No utterance has this id. Did you mean rare?")
    with pytest.raises(ConfigError, match=r"eval\.text: rar\b"):
        explained(run, settings, "rare", "rar")


@pytest.mark.parametrize("topology", TOPOLOGIES)
def test_the_references_costs_are_those_of_the_exported_graph_held_to_it(run, tmp_path, topology):
    task, rng = Task.random(topology), random.Random(topology)
    logits = np.random.default_rng(0).normal(size=(6, 30, len(task.tokens))) * 3
    scores = (logits - np.logaddexp.reduce(logits, axis=2, keepdims=True)).astype(np.float32)
    words = [word for word, _ in task.lexicon]
    utterances = {f"u{n}": (" ".join(rng.choices(words, k=3)), rows) for n, rows in enumerate(scores)}
    settings = task.write(tmp_path / "in") | {"topology": topology, "lm.word_bonus": 0.3}
    out = run(settings).out
    graph = kaldifst.StdVectorFst.read(str(out / "TLG.fst"))
    labels = {name: label for label, name in read_table(out / "words.txt").items()}
    text = explained(run, with_speech(tmp_path, settings, utterances), *utterances)
    for name, (sentence, rows) in utterances.items():
        wanted = kaldifst.make_linear_acceptor([labels[word] for word in sentence.split()])
        kaldifst.arcsort(graph, sort_type="olabel")
        held = kaldifst.compose(graph, wanted)
        decoder = kaldi_decoder.FasterDecoder(held, kaldi_decoder.FasterDecoderOptions(beam=1e4))
        decoder.decode(kaldi_decoder.DecodableCtc(rows))
        weight = kaldifst.get_linear_symbol_sequence(decoder.get_best_path()[1])[3]
        found = costs(text[re.search(rf"^{name} ", text, re.M).start() :], "reference")
        assert found[:2] == pytest.approx([weight.value2, weight.value1], abs=1e-3)
