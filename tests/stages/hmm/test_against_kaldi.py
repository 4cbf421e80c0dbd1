"""HCLG gives the words and costs of Kaldi's recipe, for any sequence of transition-ids."""

import random

import pytest

from tests.support.builders import Task
from tests.support.hybrid import (
    TOPOLOGIES,
    WINDOWS,
    assert_same_readings,
    random_inputs,
    read_hclg,
    run_kaldi_recipe,
    write_hybrid_task,
)
from tests.support.outside import kaldi, shared

pytestmark = pytest.mark.bounds


@pytest.fixture
def compare(run, tmp_path):
    def compare(settings, seed, self_loop_scale, **recipe):
        theirs = run_kaldi_recipe(settings, tmp_path / "kaldi", self_loop_scale, **recipe)
        assert_same_readings(read_hclg(run(settings).out), read_hclg(theirs), seed)

    return compare


@pytest.mark.parametrize("case", range(2))
@pytest.mark.parametrize("topology", TOPOLOGIES)
@pytest.mark.parametrize("window", WINDOWS)
def test_random_models(compare, tmp_path, window, topology, case):
    seed = case + 2 * random.Random(window + topology).randrange(10**6)
    settings = write_hybrid_task(tmp_path, seed, window=window, topology=topology, positions=seed % 3 > 0)
    compare(settings, seed, TOPOLOGIES[topology][2])


def test_the_scale_and_the_silence_can_be_set(compare, tmp_path):
    settings = write_hybrid_task(tmp_path, 1) | {"hmm.self_loop_scale": 0.7, "lang.silence_probability": 0.2}
    compare(settings, 1, 0.7, probability=0.2)


def test_a_word_may_be_silence(compare, tmp_path):
    task = Task.random(2)
    task.lexicon[0] = ("w0", ("SIL",))
    compare(write_hybrid_task(tmp_path, 2, task), 2, 0.1)


def test_kaldifst_may_make_lg(compare, tmp_path):
    compare(write_hybrid_task(tmp_path, 3) | {"optimize": "determinize_star"}, 3, 0.1)


def test_blocks_may_be_small(compare, tmp_path, monkeypatch):
    for module in ("graphpipe.parallel", "graphpipe.compile.hmm.context"):
        monkeypatch.setattr(f"{module}.BLOCK_SIZE", 7)
    compare(write_hybrid_task(tmp_path, 4), 4, 0.1)


@pytest.mark.parametrize(
    ("name", "model", "letters", "scale"),
    [("gmm", "final.mdl", ["AH", "T", "S"], 0.1), ("chain", "transitions.mdl", ["V", "t", "3"], 1.0)],
)
def test_real_models(compare, tmp_path, name, model, letters, scale):
    folder = shared(f"data/hybrid/{name}")
    files = {"hmm.tree": "tree", "hmm.model": model, "lang.tokens": "phones.txt"}
    settings = Task.random(5, letters=letters).write(tmp_path)
    compare(settings | {key: str(folder / file) for key, file in files.items()}, 5, scale)


@pytest.mark.parametrize("lexicon", ["kaldi/L.fst", "first/phones/align_lexicon.txt"])
def test_kaldis_own_files_serve_as_the_lexicon(run, tmp_path, lexicon):
    settings = write_hybrid_task(tmp_path, 6)
    theirs = run_kaldi_recipe(settings, tmp_path / "kaldi", 0.1)
    run(settings).out.rename(tmp_path / "first")
    ours = run(settings | {"lang.lexicon": str(tmp_path / lexicon)}).out
    assert_same_readings(read_hclg(ours), read_hclg(theirs), 6)


@pytest.mark.parametrize(("window", "topology"), [("triphone", "three_states"), ("left_biphone", "chain")])
def test_kaldi_aligns_the_words_of_lattices(run, tmp_path, window, topology):
    graph = read_hclg(run(write_hybrid_task(tmp_path, 7, window=window, topology=topology)).out)
    rng = random.Random(7)
    paths = [path for path in (random_inputs(graph, rng) for _ in range(30)) if any(graph.readings(path))]
    (tmp_path / "alignments").write_text(
        "".join(f"u{n} {' '.join(map(str, p))}\n" for n, p in enumerate(paths))
    )
    log = kaldi(
        """
        ali-to-pdf final.mdl ark:alignments ark,t:- | awk -v n=$(cat out/num_pdfs) '{
          print $1, "["
          for (t = 2; t <= NF; t++) { for (p = 0; p < n; p++) printf "%d ", p == $t ? 0 : -5; print "" }
          print "]" }' > scores
        latgen-faster-mapped --acoustic-scale=1 --lattice-beam=3 final.mdl out/HCLG.fst ark:scores ark:lats
        lattice-align-words --test=true out/phones/word_boundary.int final.mdl ark:lats ark:/dev/null 2>&1
        lattice-align-words-lexicon out/phones/align_lexicon.int final.mdl ark:lats ark:/dev/null 2>&1
        """,
        tmp_path,
    )
    assert len(paths) > 5
    assert log.count(f"Successfully aligned {len(paths)} lattices; 0 had errors") == 2
