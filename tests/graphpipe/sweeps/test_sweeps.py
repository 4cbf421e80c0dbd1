import csv
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

import graphpipe
from graphpipe.sweeps import job, launch
from graphpipe.sweeps.workers import Workers
from tests.support.command import EXECUTABLE, SAMPLE, computed, result_in, run_process, words_of
from tests.support.faulty_plugin import environment_with_faults
from tests.support.outside import require_module
from tests.support.pages import Page

AS_IN_A_TERMINAL = {"process_group": 0, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}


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
    assert ["lm_arpa" in computed(Path(row["folder"])) for row in rows] == [True, False, False, False]
    cli(*words_of(files), "topology=compact", "lm.scale=0.5", "out=single")
    assert result_in(tmp_path / "out/2") == result_in(tmp_path / "single")
    assert len(Page((tmp_path / "out/sweep.html").read_text(encoding="utf-8")).all("circle")) == 4


def test_a_decoding_sweep_has_the_wer(cli, tmp_path):
    result = graphpipe.sweep(*SAMPLE, "+eval=char", over={"lm.scale": [0.5, 20]}, command="decode")
    wers = [float(row["wer"]) for row in rows_in(result.out)]
    assert wers == [job.record.figures("wer")["wer"] for job in result.jobs]
    assert wers[0] < wers[1]


@pytest.fixture(params=["basic", "joblib", "submitit_local"])
def launcher(request):
    if request.param != "basic":
        require_module(request.param.partition("_")[0])
    return request.param


def test_one_failed_job_does_not_stop_the_rest(cli, tmp_path, launcher):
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


def test_a_killed_job_costs_neither_the_others_nor_the_table(cli, tmp_path, launcher):
    cli(*SAMPLE, "out=single")
    words = ["-m", *SAMPLE, "fault=none,kill,warn", f"hydra/launcher={launcher}", "out=out"]
    words += ["hydra.launcher.n_jobs=2"] * (launcher == "joblib")
    assert "1 of 3 jobs failed" in run_process(*words, status=1, env=environment_with_faults(tmp_path)).stderr
    rows = rows_in(tmp_path / "out")
    assert [(row["job"], row["fault"], row["status"]) for row in rows] == [
        ("0", "none", "ok"), ("1", "kill", "failed"), ("2", "warn", "ok")
    ]  # fmt: skip
    assert "was ended" in rows[1]["error"]
    assert len({result_in(tmp_path / name)["TLG.fst"] for name in ("single", "out/0", "out/2")}) == 1


def test_a_jobs_warnings_and_bugs_reach_the_sweep(cli, tmp_path):
    words = [EXECUTABLE, "-m", *SAMPLE, "fault=bug,exit,warn", "out=out"]
    environment = environment_with_faults(tmp_path) | {"PYTHONUNBUFFERED": ""}
    done = subprocess.run(words, env=environment, capture_output=True, text=True)
    assert all(text in done.stderr for text in ("faulty_plugin.py", "a warning", "a stray print"))
    errors = [row["error"] for row in rows_in(tmp_path / "out")]
    assert errors == ["KeyError('a bug')", "Its process was ended before the job was done.", ""]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_sweep_leaves_no_job_running_and_no_outdated_table(cli, tmp_path, number):
    cli("-m", *SAMPLE, "lm.scale=0.5,1", "out=out")
    words = [EXECUTABLE, "-m", *SAMPLE, "fault=none,hang", "out=out"]
    with subprocess.Popen(
        words,
        env=environment_with_faults(tmp_path),
        stderr=subprocess.PIPE,
        text=True,
        **AS_IN_A_TERMINAL,
    ) as sweep:
        assert "hanging\n" in sweep.stderr
        (os.killpg if number == signal.SIGINT else os.kill)(sweep.pid, number)
        # The job holds the pipe open for as long as it lives.
        rest = sweep.stderr.read()
    assert "still alive" not in rest
    if number != signal.SIGKILL:
        assert rest == ("graphpipe: interrupted.\n" if number == signal.SIGINT else "")
    assert sweep.returncode in (128 + number, -signal.SIGKILL)
    assert {path.name for path in tmp_path.glob("out/*")} == {"0", "1", "manifest.json"}


@pytest.mark.parametrize("name", ["basic", "joblib"])
def test_ctrl_c_while_the_workers_start_gives_no_traceback(cli, tmp_path, name):
    require_module("joblib")
    words = [EXECUTABLE, "-m", *SAMPLE, "lm.scale=1,2", f"hydra/launcher={name}", "out=out"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True, **AS_IN_A_TERMINAL) as sweep:
        assert "Sweeping 2 jobs.\n" in sweep.stderr
        os.killpg(sweep.pid, signal.SIGINT)
        assert sweep.stderr.read() == "graphpipe: interrupted.\n"
    assert not list(tmp_path.glob("out/.*"))


def test_ctrl_c_stops_the_jobs_of_submitit_local(cli, tmp_path):
    require_module("submitit")
    cli(*SAMPLE)
    words = [EXECUTABLE, "-m", *SAMPLE, "fault=hang", "hydra/launcher=submitit_local", "out=out"]
    environment = environment_with_faults(tmp_path)
    with subprocess.Popen(words, env=environment, stderr=subprocess.PIPE, **AS_IN_A_TERMINAL) as sweep:
        while sweep.poll() is None and "hanging" not in job_logs(tmp_path):
            time.sleep(0.2)
        os.killpg(sweep.pid, signal.SIGINT)
        assert sweep.stderr.read() == b"Sweeping 1 job.\ngraphpipe: interrupted.\n"
    assert "still alive" not in job_logs(tmp_path)


def job_logs(folder):
    return "".join(path.read_text() for path in folder.glob("out/.submitit/*/*.err"))


@pytest.mark.parametrize("name", ["sweep.csv", "sweep.html", "multirun.yaml"])
def test_a_sweep_leaves_a_users_file_in_the_place_of_its_own_alone(cli, files, tmp_path, name):
    cli("-m", *words_of(files), "out=out")
    (tmp_path / "out" / name).write_text("mine")
    assert name in cli("-m", *words_of(files), "out=out", status=1).stderr
    assert (tmp_path / "out" / name).read_text() == "mine"


def test_a_copied_environment_variable_is_in_no_file(cli, files, monkeypatch):
    monkeypatch.setenv("PRIVATE", "private-value")
    result = graphpipe.sweep(
        files, "lm.scale=1,2", "hydra.job.env_copy=[PRIVATE]", "hydra.sweeper.max_batch_size=1"
    )
    assert [job.record.out.name for job in result.jobs] == ["0", "1"]
    assert not any(b"private-value" in path.read_bytes() for path in result.out.rglob("*.*"))


def test_a_folders_name_adds_no_line_to_a_launchers_script(cli):
    require_module("submitit")
    assert "line break" in cli("-m", *SAMPLE, "hydra/launcher=submitit_slurm", "out=a\nb", status=1).stderr


def test_shuffled_values_stay_with_their_jobs(cli, files):
    result = graphpipe.sweep(files, "lm.scale=shuffle(1,2,3,4,5)")
    assert all(float(job.swept["lm.scale"]) == job.record.config["lm.scale"] for job in result.jobs)


def test_a_sweep_over_a_saved_run_names_what_changed(cli, files):
    cli(*words_of(files), "out=first")
    with Path(files["lang.lexicon"]).open("a") as lexicon:
        lexicon.write("w0 a b c a\n")
    assert cli("rerun", "first", "-m", "lm.scale=1,2").stdout.count("lang.lexicon has changed") == 1


def test_parallel_jobs_share_the_cores(cli, files, monkeypatch):
    require_module("joblib")
    threads = []
    monkeypatch.setattr(job, "available_cores", lambda: 8)
    monkeypatch.setattr(job, "execute", lambda settings, *_: threads.append(settings["threads"]))
    monkeypatch.setattr(Workers, "run", lambda _, jobs: [run() for run in jobs])
    cli("-m", "lm.scale=1,2", "hydra/launcher=joblib", "hydra.launcher.n_jobs=4")
    assert threads == [4, 4]


def test_any_other_launcher_runs_its_own_jobs(cli, files, monkeypatch):
    require_module("joblib")
    monkeypatch.setattr(launch, "_launcher_name", lambda config: "AnotherLauncher")
    result = graphpipe.sweep(files, "lm.scale=1,2", "hydra/launcher=joblib", "hydra.launcher.n_jobs=1")
    assert [job.record.config["lm.scale"] for job in result.jobs] == [1, 2]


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


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("lm.scale=range(1000000000000)", "the limit is"),
        ("lm.scale=range(0)", "no value"),
        ("+lm=glob(none*)", "no value"),
        ("lm.scael=1,2", "Did you mean lm.scale?"),
        ("hydra.sweep.subdri=a", "hydra.sweep.subdri"),
        ("hydra.sweeper.max_batch_size=0", "at least 1"),
        ("+lm=3gram,5gram", "no preset 5gram"),
        ("out=.", "sweep.csv was not written by graphpipe"),
    ],
)
def test_a_hopeless_sweep_is_refused_before_any_job(cli, tmp_path, word, message):
    (tmp_path / "sweep.csv").touch()
    assert message in cli("-m", "+lang=char", word, status=1).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["sweep.csv"]
