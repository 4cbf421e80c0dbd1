"""Real k2 and real torch, each in an environment of its own. `.ci/run-k2` installs them and runs this."""

import json
import os
import random
import subprocess
from pathlib import Path

import pytest

from tests.support.builders import Task
from tests.support.ctc import draw_frames
from tests.support.graphs import Graph, read_table
from tests.support.k2_files import lexicon_arcs, with_blank_first, word_table, write_icefall_folder
from tests.support.outside import PROJECT, missing
from tests.support.scenario import SPOKEN, columns_of, scores_of, write_scenario

pytestmark = pytest.mark.k2


def run_python(environment, *arguments, stdin=""):
    prefix = Path(os.environ.get("GRAPHPIPE_K2", ""), environment)
    if not (prefix / "bin/python").exists():
        missing("needs the environments that .ci/run-k2 installs")
    variables = os.environ | {"LD_LIBRARY_PATH": str(prefix / "lib")}
    command = [prefix / "bin/python", "-I", *arguments]
    done = subprocess.run(command, input=stdin, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return json.loads(done.stdout)


def in_k2(*jobs):
    return run_python("k2", PROJECT / "tests/support/k2_search.py", stdin=json.dumps(jobs, default=str))


def assert_k2_agrees_with_openfst(run, tmp_path, cases):
    """A case is settings, tokens and utterances. A transducer reads frames as the minimal topology does."""
    jobs, expected = [], []
    for number, (settings, tokens, utterances) in enumerate(cases):
        out = run(settings | {"target": "k2", "out": str(tmp_path / f"lang{number}")}).out
        matrices = [scores_of(tokens, frames).tolist() for frames in utterances]
        jobs.append(("decode", out, matrices, False))
        labels = [[column + 1 for column in columns_of(tokens, frames)] for frames in utterances]
        graphs = {
            "HLG": Graph.of(run(settings).out),
            "LG": Graph.of(run(settings | {"topology": "minimal"}).out),
        }
        expected.append({name: list(map(graph.readings, labels)) for name, graph in graphs.items()})

    compared = 0
    for job, results, wanted in zip(jobs, in_k2(*jobs), expected, strict=True):
        words = read_table(job[1] / "words.txt")
        for name, result in results.items():
            assert {"Valid", "ArcSorted", "MaybeAccessible", "MaybeCoaccessible"} <= set(result["properties"])
            assert ("EpsilonFree" in result["properties"]) == (name == "LG")
            for search, readings in zip(result["searches"], wanted[name], strict=True):
                # Where the frames spell nothing, k2 still finds paths through frames that were not said.
                found = {
                    tuple(words[word] for word in ids): cost for ids, cost in search["nbest"] if cost < 90
                }
                assert found == pytest.approx(readings, abs=2e-3)
                if readings:
                    ids, cost = search["best"]
                    assert cost == pytest.approx(min(readings.values()), abs=2e-3)
                    assert cost == pytest.approx(readings[tuple(words[word] for word in ids)], abs=2e-3)
                    compared += len(readings) > 1
    assert compared > len(cases)


def test_slots_hotwords_and_marks(run, tmp_path):
    settings, tokens = write_scenario(tmp_path)
    options = [{"optimize": optimize} for optimize in ("direct", "determinize_star", "determinize")]
    options += [{"mark_slots": True}, {"topology": "compact"}]
    utterances = [*SPOKEN, "iseetheseeinsando"]
    assert_k2_agrees_with_openfst(run, tmp_path, [(settings | more, tokens, utterances) for more in options])


def test_random_lms_and_lexicons(run, tmp_path):
    cases = []
    for seed in range(8):
        task, rng = with_blank_first(Task.random(seed, order=1 + seed % 4)), random.Random(seed)
        utterances = [frames for _ in range(10) if (frames := draw_frames(rng, task))]
        cases.append((task.write(tmp_path / str(seed)), task.tokens, utterances))
    assert_k2_agrees_with_openfst(run, tmp_path, cases)


def test_the_lang_folder_opens_as_in_icefall(run, tmp_path):
    out = run(write_scenario(tmp_path)[0] | {"target": "k2"}).out
    assert in_k2(("open_lang_folder", out)) == [{"backoff_loop": True, "same_inverse": True}]


def test_a_current_torch_reads_lg_with_weights_only(run, tmp_path):
    record = run(write_scenario(tmp_path)[0] | {"target": "k2"})
    script = (
        "import json, sys, torch; saved = [torch.load(path, weights_only=True) for path in sys.argv[1:]];"
        "print(json.dumps([{name: list(value.shape) for name, value in one.items()} for one in saved]))"
    )
    arcs = next(note.figures["arcs"] for note in record.notes if note.topic == "graph")
    assert run_python("torch", "-c", script, record.out / "LG.pt") == [
        {"arcs": [arcs, 4], "aux_labels": [arcs]}
    ]


def test_l_and_g_saved_by_k2_are_read(run, tmp_path):
    task = with_blank_first(Task.random(2, order=2))
    lang = write_icefall_folder(tmp_path / "data", task)
    tables, g_text = [lang / "tokens.txt", lang / "words.txt"], lang.parent / "lm/G_3_gram.fst.txt"
    jobs = [("save", lang / "G.pt", g_text.read_text())]
    kinds = {
        "plain": (None, False, None),
        "ragged": (None, True, tables),
        "silence": (("a", 0.5), False, None),
    }
    for name, (silence, *options) in kinds.items():
        arcs, loop = lexicon_arcs(task, word_table(task), silence)
        text = "\n".join([*(" ".join(map(str, arc)) for arc in sorted(arcs)), str(loop)])
        jobs.append(("save", lang / f"{name}.pt", text, *options))
    in_k2(*jobs)

    common = task.write(tmp_path) | {"lm.words": str(lang / "words.txt"), "topology": "minimal"}
    rng = random.Random(0)
    utterances = [[task.tokens.index(frame) + 1 for frame in draw_frames(rng, task)] for _ in range(20)]
    for name, (silence, *_) in kinds.items():
        expected = Graph.of(run(common | {"lang.silence": silence and silence[0]}).out)
        saved = {"lang.lexicon": str(lang / f"{name}.pt"), "lm.fst": str(lang / "G.pt"), "lm.arpa": None}
        graph = Graph.of(run(common | saved).out)
        assert any(map(expected.readings, utterances))
        for labels in utterances:
            assert graph.readings(labels) == pytest.approx(expected.readings(labels), abs=2e-3)
