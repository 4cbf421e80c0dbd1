"""Real decoders return the right words from each target's folder."""

import numpy as np
import pytest

from tests.support import decoders
from tests.support.graphs import read_table
from tests.support.outside import shared
from tests.support.scenario import SPOKEN, scores_of, write_scenario

OPTIMIZERS = ("direct", "determinize_star", "determinize")


@pytest.fixture
def build(run, tmp_path):
    def build(blank="first", **settings):
        files, tokens = write_scenario(tmp_path, blank)
        return run(files | settings).out, [scores_of(tokens, frames) for frames in SPOKEN]

    return build


def sentences(out, results):
    words = read_table(out / "words.txt")
    return [" ".join(words[word] for word in result) for result in results]


@pytest.mark.parametrize(
    ("target", "blank", "optimize"),
    [
        *(("kaldi", "middle", optimize) for optimize in OPTIMIZERS),
        ("wenet", "first", "direct"),
        ("paddlespeech", "last", "direct"),
        ("funasr", "first", "direct"),
        ("nemo", "last", "direct"),
    ],
)
def test_kaldis_decoders(build, tmp_path, target, blank, optimize):
    out, matrices = build(blank, target=target, optimize=optimize)
    graph, expected = out / "TLG.fst", list(SPOKEN.values())
    assert sentences(out, decoders.kaldi_decoder(graph, matrices)) == expected
    assert sentences(out, decoders.decode_faster(graph, matrices, tmp_path)) == expected
    assert sentences(out, decoders.latgen_faster_mapped(graph, matrices, tmp_path)) == expected


def test_const_graph(build, tmp_path):
    out, matrices = build(export={"fst_type": "const"})
    graph, expected = out / "TLG.fst", list(SPOKEN.values())
    assert sentences(out, decoders.kaldi_decoder(graph, matrices, "const")) == expected
    assert sentences(out, decoders.latgen_faster_mapped(graph, matrices, tmp_path)) == expected


def test_funasr_graph_reads_one_row_for_each_token(run, tmp_path):
    settings, tokens = write_scenario(tmp_path)
    out = run(settings | {"target": "funasr"}).out
    results = decoders.latgen_faster_mapped(out / "TLG.fst", [scores_of(tokens, "iseeadddad")], tmp_path)
    assert sentences(out, results) == ["i see add dad"]


@pytest.mark.parametrize(
    ("optimize", "fst_type"), [*((optimize, "vector") for optimize in OPTIMIZERS), ("direct", "const")]
)
def test_sherpa_onnx_offline_and_online(build, tmp_path, optimize, fst_type):
    out, matrices = build(target="sherpa_onnx", optimize=optimize, export={"fst_type": fst_type})
    offline = decoders.sherpa_offline(out, matrices, tmp_path)
    online = [decoders.sherpa_online(out, matrix, tmp_path) for matrix in matrices]
    for results in (offline, online):
        assert sentences(out, [result.words for result in results]) == list(SPOKEN.values())
        spelled = [words.replace("sea", "see").replace(" ", "") for words in SPOKEN.values()]
        assert [result.text for result in results] == spelled


def test_sherpa_onnx_online_with_slot_marks_and_an_unusual_blank_last(run, tmp_path):
    settings, tokens = write_scenario(tmp_path, "last")
    (tmp_path / "tokens.txt").write_text((tmp_path / "tokens.txt").read_text().replace("<blk>", "<pad>"))
    out = run(settings | {"target": "sherpa_onnx_online", "mark_slots": True}).out
    result = decoders.sherpa_online(out, scores_of(tokens, "in_sando_"), tmp_path)
    assert sentences(out, [result.words]) == ["in <CITY> san do </CITY>"]
    assert result.text == "insando"


def test_sherpa_onnx_agrees_with_kaldi_decoder_on_real_speech(run, tmp_path):
    speech = shared("data/speech")
    lm = {"lm.arpa": str(shared("data/en-us/lm.arpa.xz")), "lm.order": 2, "lm.scale": 0.5}
    out = run(lm | {"lang.tokens": str(speech / "vocab.json"), "target": "sherpa_onnx"}).out
    with np.load(speech / "emissions.npz") as emissions:
        matrices = [emissions[name].astype(np.float32) for name in sorted(emissions)]
    expected = decoders.kaldi_decoder(out / "HLG.fst", matrices)
    assert sum(map(len, expected)) > 2400
    assert [result.words for result in decoders.sherpa_offline(out, matrices, tmp_path)] == expected
    assert decoders.sherpa_online(out, matrices[0], tmp_path).words == expected[0]
