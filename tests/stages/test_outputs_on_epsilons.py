"""No output of a transducer is lost, wherever it stands and however the speech ends."""

import math
import random
import re
from itertools import product

import pytest

from graphpipe.errors import GraphpipeError
from tests.support.ctc import TOPOLOGIES
from tests.support.graphs import Graph
from tests.support.inputs import settings_for
from tests.support.k2_files import K2Graph
from tests.support.slots import write
from tests.support.spelled import frames_of

pytestmark = pytest.mark.bounds
TOKENS = ["<blk>", "|", "a", "b", "S"]
# One word is a prefix of another, so it is known only at its separator.
WORDS = ["a", "ab", "b"]
EPS = "<eps>"
SPOKEN = [words for size in (1, 2, 3) for words in product(WORDS, repeat=size)]


def random_transducer(seed):
    """Arcs as (source, target, input, output, cost), and final costs. Epsilons lead forward from state 1."""
    rng = random.Random(seed)
    arcs = [(0, 1, "a", EPS, 0.5), (1, 2, EPS, "20", 0.25), (2, 4, EPS, "PM", 1.0), (0, 3, "ab", "ab", 1.0)]
    for _ in range(7):
        word = rng.choice(WORDS)
        arcs.append((rng.randrange(5), rng.randrange(1, 5), word, rng.choice([word, EPS, "7"]), rng.random()))
    for _ in range(4):
        arcs.append((*sorted(rng.sample(range(1, 5), 2)), EPS, rng.choice([EPS, "30", "PM"]), rng.random()))
    return arcs, {4: 0.5, rng.randrange(1, 4): 2.0}


def text_of(arcs, finals):
    return "".join(" ".join(map(str, row)) + "\n" for row in [*arcs, *finals.items()])


def outputs_of(arcs, finals, spoken, before=(), after=()):
    """The best cost of each output for the spoken words, by walking every path."""
    best = {}

    def walk(state, rest, written, cost):
        if not rest and cost + finals.get(state, math.inf) < best.get((*written, *after), math.inf):
            best[(*written, *after)] = cost + finals[state]
        for source, target, word, output, weight in arcs:
            if source == state and word in (EPS, *rest[:1]):
                walk(target, rest[word != EPS :], written + (output,) * (output != EPS), cost + weight)

    walk(0, spoken, before, 0.0)
    return best


def graph_for(run, settings):
    out = run(settings).out
    return K2Graph(out / "HLG.pt") if settings.get("target") == "k2" else Graph.of(out)


def assert_outputs(graph, expected_for):
    for spoken in SPOKEN:
        for text in ("|".join(spoken), "|".join(spoken) + "|", "|" + "||".join(spoken)):
            readings = graph.readings(frames_of(TOKENS, text)[: -1 if len(text) % 2 else None])
            assert readings == pytest.approx(expected_for(spoken), abs=0.01), text


def grammar_task(folder, text):
    return settings_for(folder, TOKENS) | {"lm.fst": write(folder, "lm.txt", text)}


@pytest.mark.parametrize("target", ["kaldi", "k2"])
@pytest.mark.parametrize(
    "settings",
    [
        {"optimize": "determinize_star"},
        {"optimize": "determinize"},
        *({"topology": one} for one in TOPOLOGIES),
    ],
    ids=str,
)
def test_every_optimizer_and_topology_keeps_them(run, tmp_path, settings, target):
    arcs, finals = random_transducer(str(settings))
    graph = graph_for(run, grammar_task(tmp_path, text_of(arcs, finals)) | settings | {"target": target})
    assert_outputs(graph, lambda spoken: outputs_of(arcs, finals, spoken))


@pytest.mark.parametrize("target", ["kaldi", "k2"])
@pytest.mark.parametrize(("marks", "determinize"), list(product([False, True], repeat=2)))
def test_slots_keep_them_and_their_marks(run, tmp_path, marks, determinize, target):
    arcs, finals = random_transducer(2 * marks + determinize)
    slot = {"file": write(tmp_path, "x.txt", text_of(arcs, finals)), "determinize": determinize}
    settings = {"slots": {"X": slot}, "mark_slots": marks, "target": target}
    graph = graph_for(run, grammar_task(tmp_path, "0 1 $X $X\n1 2 b b 100\n1\n") | settings)
    around = [("<X>",), ("</X>",)] if marks else []
    assert_outputs(graph, lambda spoken: outputs_of(arcs, finals, spoken, *around))


@pytest.mark.parametrize("seed", range(3))
def test_hotwords_and_silence_keep_them(run, tmp_path, seed):
    arcs, finals = random_transducer(seed)
    settings = {"hotwords.file": write(tmp_path, "hot.txt", "a b\n"), "lang.silence": "S"}
    graph = graph_for(run, grammar_task(tmp_path, text_of(arcs, finals)) | settings)
    for spoken in SPOKEN:
        readings = graph.readings(frames_of(TOKENS, "|".join(spoken)))
        assert readings == pytest.approx(
            graph.readings(frames_of(TOKENS, "|S|".join(spoken) + "|")), abs=1e-3
        )
        boost, pauses = 3 * len(re.findall(r"\ba b\b", " ".join(spoken))), (len(spoken) + 1) * math.log(2)
        for written, cost in outputs_of(arcs, finals, spoken).items():
            assert readings[written] <= cost - boost + pauses + 1e-3


def test_k2_refuses_output_for_no_speech_at_all(run, tmp_path):
    settings = grammar_task(tmp_path, "0 1 a a\n0 1 <eps> nothing\n1\n")
    assert set(graph_for(run, settings).readings([1])) == {("nothing",)}
    with pytest.raises(GraphpipeError, match="output but no input"):
        run(settings | {"target": "k2"})


@pytest.mark.parametrize("optimize", ["direct", "determinize_star", "determinize"])
def test_a_word_without_output_lets_no_separator_into_another(run, tmp_path, optimize):
    """After `a|` and inside `bb`, what is left to read and write is the same."""
    settings = grammar_task(tmp_path, "0 1 a X\n1 2 b <eps>\n0 2 bb Y\n2\n") | {"optimize": optimize}
    graph = graph_for(run, settings)
    assert set(graph.readings(frames_of(TOKENS, "a||b"))) == {("X",)}
    assert set(graph.readings(frames_of(TOKENS, "bb"))) == {("Y",)}
    assert not graph.readings(frames_of(TOKENS, "b|b|"))


@pytest.mark.parametrize("optimize", ["direct", "determinize_star", "determinize"])
def test_sherpa_onnx_takes_the_outputs_of_spoken_words_and_refuses_others(run, tmp_path, optimize):
    arcs, finals = random_transducer(optimize)
    settings = {"target": "sherpa_onnx", "optimize": optimize}
    with pytest.raises(GraphpipeError, match="starts no token"):
        run(grammar_task(tmp_path, text_of(arcs, finals)) | settings)
    arcs = [(*arc[:3], EPS, arc[4]) if arc[2] == EPS else arc for arc in arcs]
    out = run(grammar_task(tmp_path, text_of(arcs, finals)) | settings).out
    assert_outputs(Graph.of(out, "HLG.fst"), lambda spoken: outputs_of(arcs, finals, spoken))
