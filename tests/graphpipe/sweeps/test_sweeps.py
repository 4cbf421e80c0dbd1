import csv
import shutil
from pathlib import Path

import pytest

import graphpipe
from graphpipe.sweeps import job
from tests.support.command import SAMPLE, computed, result_in, run_process, words_of
from tests.support.outside import require_module
from tests.support.pages import Page


def rows_in(folder):
    with (folder / "sweep.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_sweep_has_a_folder_for_each_job_and_one_table(cli, files, tmp_path):
    printed = cli("-m", *words_of(files), "topology=standard,compact", "lm.scale=0.5,1", "out=out").stdout
    rows = rows_in(tmp_path / "out")
    assert [(row["topology"], row["lm.scale"]) for row in rows] == [
        ("standard", "0.5"), ("standard", "1"), ("compact", "0.5"), ("compact", "1")
    ]  # fmt: skip
    assert printed.splitlines()[0].split()[:5] == ["job", "topology", "lm.scale", "states", "arcs"]
    assert [int(row["bytes"]) for row in rows] == [
        (tmp_path / f"out/{n}/TLG.fst").stat().st_size for n in range(4)
    ]
    assert ["arpa" in computed(Path(row["folder"])) for row in rows] == [True, False, False, False]
    cli(*words_of(files), "topology=compact", "lm.scale=0.5", "out=single")
    assert result_in(tmp_path / "out/2") == result_in(tmp_path / "single")
    assert len(Page((tmp_path / "out/sweep.html").read_text(encoding="utf-8")).all("circle")) == 4


def test_a_decoding_sweep_has_the_wer(cli, tmp_path):
    result = graphpipe.sweep(*SAMPLE, "+eval=char", over={"lm.scale": [0.5, 5]}, command="decode")
    wers = [float(row["wer"]) for row in rows_in(result.out)]
    assert wers == [job.record.figures("wer")["wer"] for job in result.jobs]
    assert wers[0] < wers[1]


@pytest.mark.parametrize("launcher", ["basic", "joblib", "submitit_local"])
def test_one_failed_job_does_not_stop_the_rest(cli, tmp_path, launcher):
    if launcher != "basic":
        require_module(launcher.partition("_")[0])
    cli(*SAMPLE, "topology=compact")
    words = ["-m", *SAMPLE, "topology=wrong,compact", f"hydra/launcher={launcher}", "out=my, out"]
    assert "1 of 2 jobs failed" in run_process(*words, status=1).stderr
    out = tmp_path / "my, out"
    assert [(row["status"], "wrong" in row["error"]) for row in rows_in(out)] == [
        ("failed", True),
        ("ok", False),
    ]
    assert not (out / "0").exists()
    assert computed(out / "1") == set()


def test_parallel_jobs_share_the_cores(cli, files, monkeypatch):
    launcher = require_module("hydra_plugins.hydra_joblib_launcher._core")
    threads = []
    monkeypatch.setattr(job, "available_cores", lambda: 8)
    monkeypatch.setattr(job, "execute", lambda settings, *_: threads.append(settings["threads"]))
    monkeypatch.setattr(launcher, "Parallel", lambda **_: in_sequence)
    cli("-m", "lm.scale=1,2", "hydra/launcher=joblib", "hydra.launcher.n_jobs=4")
    assert threads == [4, 4]


def in_sequence(calls):
    return [function(*arguments, **keywords) for function, arguments, keywords in calls]


def test_cells_stay_text(cli, files, tmp_path):
    names = ["=1+1", "@<b>中"]
    for name in names:
        shutil.copy(files["lm.arpa"], name)
    result = graphpipe.sweep(files, over={"lm.arpa": names, "lm.word_bonus": [-1, -2]})
    assert [(row["lm.arpa"], row["lm.word_bonus"]) for row in rows_in(result.out)] == [
        (f"'{name}", bonus) for name in names for bonus in ("-1", "-2")
    ]
    page = Page((result.out / "sweep.html").read_text(encoding="utf-8"))
    assert "@<b>中" in page.texts
    assert not page.all("b")


def test_an_out_that_differs_between_jobs_still_gives_each_its_own(cli, files, tmp_path):
    result = graphpipe.sweep(files, "lm.scale=1,2", "topology=compact", "out=graphs/${topology}")
    assert [job.record.out for job in result.jobs] == [tmp_path / f"graphs/compact/{n}" for n in (0, 1)]
    assert not any(path.is_dir() for path in result.out.iterdir())


def test_two_jobs_cannot_be_given_one_folder(cli, files):
    result = graphpipe.sweep(
        files, "lm.scale=1,2", "topology=standard,compact", "hydra.sweep.subdir=${topology}"
    )
    assert ["is the folder of job" in job.error for job in result.jobs] == [False, False, True, True]


def test_a_dry_run_of_a_sweep_writes_nothing(cli, tmp_path):
    assert cli("+experiment=determinize", "optimize=direct,determinize", "-n").stdout.count("job ") == 2
    assert not any(tmp_path.iterdir())


def test_a_sweep_leaves_a_graph_in_out_alone(cli, files):
    cli(*words_of(files), "out=out")
    assert "holds a graph" in cli("-m", *words_of(files), "lm.scale=1,2", "out=out", status=1).stderr


def test_too_many_jobs_are_refused_at_once(cli):
    assert "the limit is" in cli("-m", "lm.scale=range(1000000000000)", status=1).stderr
