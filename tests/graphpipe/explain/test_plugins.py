"""The facts about G survive a plugin that takes and returns a plain Fst."""

import math
import re

import numpy as np
import pytest

from graphpipe.engine.registry import registered_stages
from graphpipe.engine.results import Printout
from graphpipe.engine.stage import Stage, setting
from graphpipe.fst.connect import connect
from graphpipe.types.fst import Fst, make_arcs
from tests.support.builders import BLANK, Task
from tests.support.explanations import NGRAMS, explain
from tests.support.slots import phrases_of, sentences_in, write

pytestmark = pytest.mark.bounds

TAGGED = NGRAMS | {
    ("<WHO>",): (-1.5, -0.1),
    ("<HOW>",): (-1.4, -0.1),
    ("call", "<WHO>"): (-0.6, -0.2),
    ("<WHO>", "now"): (-0.7, None),
    ("<HOW>", "now"): (-0.7, None),
}
SENTENCES = ["call ann lee now", "call me lee well", "me now", "call clem", "call mel ann", "ann ann well"]
RANKS = [50, 150, 250, 350, 450, 550]


def shuffled(G):
    rng = np.random.default_rng(0)
    numbers, order = np.array([0, *1 + rng.permutation(G.num_states - 1)]), rng.permutation(G.num_arcs)
    arcs = G.arcs[order]
    arcs["target"] = numbers[arcs["target"]]
    return Fst.from_arcs(numbers[G.sources()[order]], arcs, G.finals[np.argsort(numbers)])


class Change(Stage):
    name = "change"
    gives = ("G",)

    kind: str = setting("change.kind", "", "What the plugin does.")
    word: str = setting("change.word", "me", "The word that it concerns.")

    def run(self, G, lexicon):
        label, arcs = lexicon.words.ids[self.word], G.arcs.copy()
        if self.kind == "penalty":
            arcs["cost"][arcs["olabel"] == label] += 2
            return shuffled(Fst(G.offsets, arcs, G.finals))
        if self.kind == "ending":
            return Fst(G.offsets, arcs, G.finals + np.float32(2))
        if self.kind == "shortcut":
            finals = np.append(G.finals, np.float32(0))
            return G.with_arcs(np.array([0]), make_arcs(label, label, -9, G.num_states), finals)
        return {"": G, "connect": connect(G), "shuffle": shuffled(G)}[self.kind]


class ListMarked(Stage):
    name = "list_marked"
    gives = ("marked_sentences",)
    commands = ("list",)
    stored = False

    def run(self, marked_grammar):
        costs = phrases_of(marked_grammar.fst, marked_grammar.lexicon.words.names, 7)
        return Printout("\n".join(f"{text}\t{cost}" for text, cost in costs.items()))


@pytest.fixture(params=RANKS)
def rank(request, only_stages, monkeypatch):
    monkeypatch.setattr(Change, "rank", request.param)
    only_stages(*registered_stages(), Change, ListMarked)
    return request.param


@pytest.fixture
def plain(tmp_path):
    lexicon = [(word, (*word, "|")) for word in ["call", "me", "now", "ann", "lee", "well", "mel"]]
    slots = {
        "WHO": write(tmp_path, "who", "ann lee\nann <HOW>\n"),
        "HOW": write(tmp_path, "how", "lee well\nwell\n"),
    }
    return Task([BLANK, "|", "SIL", *"acelmnow"], lexicon, TAGGED).write(tmp_path) | {"slots": slots}


@pytest.fixture
def refined(plain, tmp_path):
    """Every shipped refiner has work to do."""
    hotwords = write(tmp_path, "hot", "me now\t2\nmel ann\t9\n")
    weights = {"lm.scale": 0.5, "lm.word_bonus": 0.25, "lang.silence_probability": 0.2}
    return plain | weights | {"hotwords.file": hotwords, "open_vocabulary": True, "lang.silence": "SIL"}


def parts_of(explanation):
    return [pytest.approx(word.parts, abs=1e-3) for word in explanation.words]


@pytest.mark.parametrize("kind", ["connect", "shuffle"])
def test_renumbering_changes_no_explanation(run, rank, refined, kind):
    before, after = (explain(run, refined | {"change.kind": one}, *SENTENCES) for one in ("", kind))
    for old, new in zip(before, after, strict=True):
        assert [word.parts for word in new.words] == parts_of(old)
    names = {name for one in after for word in one.words for name in word.parts}
    assert {"slot WHO", "slot HOW", "hotword", "unknown word", "optional silence, left out"} <= names


@pytest.mark.parametrize(("kind", "word", "place"), [("penalty", "me", 1), ("ending", "me", -1)])
def test_a_changed_cost_stands_apart_from_its_ngram(run, rank, refined, kind, word, place):
    (before,) = explain(run, refined, "call me")
    (after,) = explain(run, refined | {"change.kind": kind, "change.word": word}, "call me")
    assert after.words[place].parts.pop("changed by a plugin") == pytest.approx(1 if rank < 200 else 2)
    assert [word.parts for word in after.words] == parts_of(before)


def test_a_changed_cost_of_a_slot_or_its_tag_stands_apart(run, rank, plain):
    (before,) = explain(run, plain, "call ann lee")
    word, place = ("<WHO>", 1) if rank < 100 else ("lee", 2)
    (after,) = explain(run, plain | {"change.kind": "penalty", "change.word": word}, "call ann lee")
    assert after.words[place].parts.pop("changed by a plugin") == pytest.approx(2, abs=1e-3)
    assert [word.parts for word in after.words] == parts_of(before)


def test_a_new_arc_is_not_taken_for_an_ngram(run, rank, plain):
    settings = plain | {"change.kind": "shortcut"}
    (explanation,) = explain(run, settings, "me")
    assert [word.parts for word in explanation.words] == [{"added by a plugin": -9}, {"added by a plugin": 0}]
    drawing = run(settings | {"arguments": ["me"], "draw.format": "dot"}, "draw").printouts[0].text
    assert "A plugin changed G" in drawing and 'label="plugin\\n' in drawing


def test_a_drawing_names_the_same_states_after_renumbering(run, rank, refined):
    def state_names(kind):
        settings = refined | {"change.kind": kind, "arguments": ["call ann well"], "draw.format": "dot"}
        labels = re.findall(r'^  \d+ \[label="(.*?)"', run(settings, "draw").printouts[0].text, re.MULTILINE)
        return sorted(re.sub(r"\\n\d+", "", label) for label in labels)

    assert "slot WHO > HOW" in state_names("")
    assert state_names("shuffle") == state_names("")


def test_the_marked_grammar_is_the_graph_of_mark_slots(run, rank, plain, tmp_path):
    settings = plain | {"hotwords.file": write(tmp_path, "hot", "lee now\n"), "lang.silence": "SIL"}
    expected = sentences_in(run(settings | {"mark_slots": True}).out, 7)
    (printout,) = run(settings | {"change.kind": "shuffle"}, "list").printouts
    found = {text: float(cost) for text, cost in (row.split("\t") for row in printout.text.split("\n"))}
    assert found["call <WHO> ann <HOW> well </HOW> </WHO>"] < math.inf
    assert found == pytest.approx(expected, abs=1e-3)
