import json

import numpy as np
import pytest
from omegaconf import OmegaConf

from graphpipe.decode.surface import Surface, descend, grid_around
from graphpipe.errors import ConfigError
from tests.support.emissions import read_lines, sample_settings, write_test_set
from tests.support.recognizers import LETTERS, noise, spelled_task

pytestmark = pytest.mark.bounds
KEYS = ("lm.scale", "lm.word_bonus", "lm.unknown_cost")


def scaled_sample(folder, factor):
    settings = sample_settings() | {"report": False}
    with np.load(settings["eval.emissions"]) as emissions:
        np.savez(folder / "scaled.npz", **{name: factor * scores for name, scores in emissions.items()})
    return settings | {"eval.emissions": str(folder / "scaled.npz")}


@pytest.mark.parametrize("built_with", [(1, 0, 0), (2, -1, 3)])
@pytest.mark.parametrize("lists", ["built in", "for each utterance"])
def test_the_surface_has_the_error_rates_of_real_builds(run, tmp_path, built_with, lists):
    settings = spelled_task(tmp_path, 2, LETTERS, ["<X_SLOT>"]) | {"open_vocabulary": True, "eval.beam": 1000}
    settings |= {"lm.spelling_order": 2} | write_test_set(
        tmp_path, {f"u{n}": noise(n, 12, 4) for n in range(20)}, {f"u{n}": "ab bab a" for n in range(20)}
    )
    (tmp_path / "x.txt").write_text("ab\nbb a\n")
    (tmp_path / "hot.txt").write_text("bab\nbb\t2\n")
    rows = ({"id": f"u{n}", "hotwords": "hot.txt", "slots": {"X": ["ab", "bb a"]}} for n in range(20))
    (tmp_path / "lists.jsonl").write_text("\n".join(map(json.dumps, rows)))
    if lists == "built in":
        settings, slot = (
            settings | {"hotwords.file": str(tmp_path / "hot.txt")},
            {"file": str(tmp_path / "x.txt")},
        )
    else:
        settings, slot = settings | {"eval.lists": str(tmp_path / "lists.jsonl")}, {"runtime": True}
    record = run(
        settings | dict(zip(KEYS, built_with, strict=True)) | {"slots": {"X": slot | {"boost": 1}}}, "tune"
    )
    best, points = record.figures("tune")["best"], record.figures("tune")["points"]
    assert record.config["hotwords.strength"] == best["hotwords.strength"]
    assert record.config["slots"]["X"]["boost"] == best["slots.X.boost"]
    one_of_each_rate = list({point["wer"]: dict(point) for point in points}.values())
    assert len(one_of_each_rate) > 5
    for point in one_of_each_rate:
        rate, slots = point.pop("wer"), {"X": slot | {"boost": point.pop("slots.X.boost")}}
        assert run(settings | point | {"slots": slots}, "decode").figures("wer")["wer"] == pytest.approx(
            rate, abs=0.01
        )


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
    settings = scaled_sample(tmp_path, 0.1) | {"eval.max_active": 100}
    untuned, tuned = run(settings), run(settings, "tune")
    assert tuned.figures("tune")["best"].keys() == {"lm.scale", "lm.word_bonus", "wer"}
    assert tuned.figures("tune")["best"]["lm.scale"] < 0.5
    assert tuned.figures("wer")["wer"] < untuned.figures("wer")["wer"]


def test_a_graph_without_lm_costs_is_refused(run):
    with pytest.raises(ConfigError, match="no LM to tune"):
        run(sample_settings() | {"lm.scale": 0}, "tune")


def test_a_lucky_point_does_not_outweigh_a_valley():
    places = np.array(grid_around((0, 0), [0, 1]))
    errors = 200 + 2 * ((places - [1, 0]) ** 2).sum(axis=1)
    errors[0] = errors.min() - 2
    assert Surface(places, errors).best() in [(0, 0), (1, 0)]


def test_the_grid_moves_to_a_distant_valley_and_stays_on_a_plain():
    def valley(places):
        return 100 + 50 * ((np.array(places) - [6, -5, 3]) ** 2).sum(axis=1)

    assert descend(valley, [[0, 1], [2]])[0] == (6, -5, 3)
    assert descend(lambda places: [0] * len(places), [[0, 1], [2]])[0] == (0, 0, 0)
