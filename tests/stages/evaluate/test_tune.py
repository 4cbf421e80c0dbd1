import numpy as np
import pytest
from omegaconf import OmegaConf

from graphpipe.decode import lattice, lattice_search, trials
from graphpipe.decode.search import Pruning, Search
from graphpipe.decode.surface import Surface, descend, grid_around
from graphpipe.errors import ConfigError, LimitError
from graphpipe.formats.openfst import read_vector_fst
from graphpipe.stages.tune import KEYS
from tests.support.builders import Task
from tests.support.emissions import read_lines, sample_settings

pytestmark = pytest.mark.bounds
NO_PRUNING = Pruning(1000.0, 10**6, 0)


def noise(seed, frames, columns):
    return np.log(np.random.default_rng(seed).dirichlet([0.4] * columns, frames) + 1e-9).astype(np.float32)


def weights(out, scale, bonus):
    is_word = np.arange(len((out / "words.txt").read_text().splitlines())) > 0
    return lattice.Weights(scale, np.array([0, -bonus]), is_word.astype(np.uint8))


@pytest.mark.parametrize("seed", range(8))
def test_a_reweighed_lattice_gives_what_kaldi_finds_in_the_rebuilt_graph(run, tmp_path, seed):
    task = Task.random(seed)
    settings = task.write(tmp_path / "task") | {
        "topology": ["standard", "compact"][seed % 2],
        "report": False,
    }
    graph = read_vector_fst(run(settings).out / "TLG.fst")
    out = run(settings | {"lm.scale": 0.4, "lm.word_bonus": 1.5, "export.fst_type": "const"}).out
    kaldi = Search(out / "TLG.fst", NO_PRUNING)
    for frames in (0, 1, 5, 20, 40):
        scores = noise(seed, frames, len(task.tokens))
        found = lattice_search.search_lattice(graph, scores, weights(out, 1.0, 0.0), NO_PRUNING, 1000.0)
        assert found.best_words(weights(out, 0.4, 1.5)).tolist() == kaldi.best_path(scores).words


def test_pruning_keeps_the_best_path_and_limits_hold(run, tmp_path, monkeypatch):
    out = run(Task.random(1).write(tmp_path / "task")).out
    arguments = read_vector_fst(out / "TLG.fst"), noise(0, 50, 4), weights(out, 1.0, 0.0)
    wide, narrow, few = (
        lattice_search.search_lattice(*arguments, *limits)
        for limits in [(NO_PRUNING, 1000.0), (NO_PRUNING, 1.0), (Pruning(1000.0, 5, 0), 1000.0)]
    )
    assert narrow.best_words(arguments[2]).tolist() == wide.best_words(arguments[2]).tolist() != []
    assert 0 < len(narrow.links) < len(wide.links) / 4 and 0 < len(few.links) < len(wide.links) / 4
    monkeypatch.setattr(lattice_search, "MAX_LINKS", 100)
    with pytest.raises(LimitError, match="50 frames"):
        lattice_search.search_lattice(*arguments, NO_PRUNING, 10.0)


def scaled_sample(folder, factor):
    settings = sample_settings() | {"report": False}
    with np.load(settings["eval.emissions"]) as emissions:
        np.savez(folder / "scaled.npz", **{name: factor * scores for name, scores in emissions.items()})
    return settings | {"eval.emissions": str(folder / "scaled.npz")}


@pytest.mark.parametrize("built_with", [(1, 0, 0), (2, -1, 3)])
def test_the_surface_has_the_error_rates_of_real_builds(run, tmp_path, monkeypatch, built_with):
    # With the usual beams, the grid's corners can look a little better than they are.
    monkeypatch.setattr(trials, "LATTICE_BEAM", 24.0)
    settings = scaled_sample(tmp_path, 0.7) | {"open_vocabulary": True, "eval.beam": 24}
    points = run(settings | dict(zip(KEYS, built_with, strict=True)), "tune").figures("tune")["points"]
    one_of_each_rate = list({point["wer"]: point for point in points}.values())
    assert len(points) == 125 and len(one_of_each_rate) > 2
    for point in one_of_each_rate:
        rate = point.pop("wer")
        assert run(settings | point).figures("wer")["wer"] == pytest.approx(rate, abs=0.01)


def test_out_holds_the_tuned_graph_and_the_config_that_builds_it(run, tmp_path):
    settings = sample_settings() | {"open_vocabulary": True}
    record = run(settings, "tune")
    saved = OmegaConf.load(record.out / "config.yaml")
    best = dict(record.figures("tune")["best"])
    assert best.pop("wer") == pytest.approx(record.figures("wer")["wer"], abs=0.01)
    assert {key: OmegaConf.select(saved, key) for key in KEYS} == best
    assert "stadium" in read_lines(record.out / "hyp.txt")["synthetic-12"].split()
    again = run(settings | best | {"out": str(tmp_path / "again"), "cache_dir": str(tmp_path / "empty")})
    for name in ("TLG.fst", "hyp.txt"):
        assert (again.out / name).read_bytes() == (record.out / name).read_bytes()


@pytest.mark.parametrize("lang", ["char", "phone"])
def test_tuning_gets_past_unknown_words_as_the_decoder_does(run, lang):
    record = run(sample_settings(lang), "tune")
    assert record.figures("tune")["best"]["wer"] == pytest.approx(record.figures("wer")["wer"], abs=0.01)


def test_a_less_certain_model_gets_a_lower_scale(run, tmp_path):
    settings = scaled_sample(tmp_path, 0.1)
    untuned, tuned = run(settings), run(settings, "tune")
    assert tuned.figures("tune")["best"].keys() == {"lm.scale", "lm.word_bonus", "wer"}
    assert tuned.figures("tune")["best"]["lm.scale"] < 0.5
    assert tuned.figures("wer")["wer"] < untuned.figures("wer")["wer"]


def test_a_graph_without_lm_costs_is_refused(run):
    with pytest.raises(ConfigError, match="no LM to tune"):
        run(sample_settings() | {"lm.scale": 0}, "tune")


def test_a_lucky_point_does_not_outweigh_a_valley():
    places = grid_around(np.zeros(2, int))
    errors = 200 + ((places - [1, 0]) ** 2).sum(axis=1)
    errors[0] = errors.min() - 2
    assert np.abs(places[Surface(places, errors).best()] - [1, 0]).max() <= 1


def test_the_grid_moves_to_a_distant_valley_and_stays_on_a_plain():
    distant = descend(lambda centre, places: 100 + 5 * ((places - [7, -5]) ** 2).sum(axis=1), 2)
    assert distant.places[distant.best()].tolist() == [7, -5]
    assert descend(lambda centre, places: np.zeros(len(places)), 3).middle() == pytest.approx([0, 0, 0])
