"""A config file runs no code and reads no environment variable, unless the user trusts it."""

import sys
from pathlib import Path

import pytest

import graphpipe
from tests.support.command import SAMPLE
from tests.support.outside import require_module

CALL = "{_target_: os.mkdir, _args_: [ran]}"
CALLBACK = f"hydra:\n  mode: MULTIRUN\n  callbacks:\n    note: {CALL}\n"
REFUSED = {
    "callback": {"my.yaml": CALLBACK},
    "search path": {"my.yaml": "hydra: {searchpath: [pkg://this]}"},
    "hydra from another key": {"my.yaml": "lm: {searchpath: [pkg://this]}\nhydra: ${lm}"},
    "launcher class": {"my.yaml": "hydra: {launcher: {_target_: os.mkdir}}"},
    "logging factory": {"my.yaml": "hydra: {job_logging: {filters: {f: {(): os.mkdir, path: ran}}}}"},
    "env_set": {"my.yaml": "hydra: {job: {env_set: {LD_PRELOAD: x}}}"},
    "env_copy": {"my.yaml": "hydra: {job: {env_copy: [HOME]}}"},
    "setup lines": {"my.yaml": "hydra: {launcher: {setup: [mkdir ran]}}"},
    "line break for sbatch": {"my.yaml": 'hydra: {launcher: {comment: "a\\nmkdir ran"}}'},
    "launcher key from another": {"my.yaml": "hydra: {launcher: {comment: '${out}'}}"},
    "swept hydra key": {"my.yaml": "hydra: {sweeper: {params: {+hydra.launcher.setup: x}}}"},
    "swept package": {"my.yaml": "hydra: {sweeper: {params: {lm@hydra.callbacks: x}}}"},
    "swept escapes": {"my.yaml": r"hydra: {sweeper: {params: {intermediates: '[$\{oc.env\:HOME\}]'}}}"},
    "environment": {"my.yaml": "data_dir: ${oc.env:HOME}"},
    "nested resolver": {"my.yaml": "intermediates: ['${data:${oc.env:HOME}}']"},
    "computed resolver": {"my.yaml": "target: env\nout: ${oc.${target}:HOME}"},
    "resolver in defaults": {"my.yaml": "defaults:\n- lm: ${oc.env:HOME}"},
    "package header": {"my.yaml": "defaults: [other]", "other.yaml": f"# @package hydra.callbacks.x\n{CALL}"},
    "package in brackets": {
        "my.yaml": "defaults: [other]",
        "other.yaml": f"# @package [hydra][callbacks].x\n{CALL}",
    },
    "package in defaults": {"my.yaml": "defaults: [other@hydra.callbacks.x]", "other.yaml": CALL},
    "installed class elsewhere": {"my.yaml": "defaults: [hydra/launcher/basic@hydra.callbacks.x]"},
    "shadowed preset": {"my.yaml": "", "lm/3gram.yaml": f"# @package _global_\n{CALLBACK}"},
    "shadowed hydra file": {"my.yaml": "", "hydra/job_logging/default.yaml": "filters: {f: {(): os.mkdir}}"},
}


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


@pytest.mark.parametrize("kind", REFUSED)
def test_whatever_could_run_code_is_refused(cli, kind):
    write(REFUSED[kind])
    for flags in ([], ["-m"], ["--cfg", "all", "--resolve"]):
        assert "add --trust-config" in cli("my.yaml", *SAMPLE, *flags, status=1).stderr
    assert not Path("ran").exists()
    assert "this" not in sys.modules


@pytest.mark.filterwarnings("ignore:Callback NoneType")
def test_a_saved_run_is_checked_too_and_the_flag_trusts_it(cli):
    cli(*SAMPLE, "out=first")
    with Path("first/config.yaml").open("a") as config:
        config.write(CALLBACK)
    for words in ("rerun first", "rerun first -n", "check first/config.yaml", "cache list first/config.yaml"):
        assert "config.yaml: hydra.callbacks.note._target_" in cli(*words.split(), status=1).stderr
    with pytest.raises(graphpipe.GraphpipeError, match="trust_config=True"):
        graphpipe.rerun("first")
    assert not Path("ran").exists()
    cli("rerun", "first", "--trust-config")
    assert Path("ran").exists()


def test_a_file_may_choose_an_installed_launcher_and_its_resources(cli):
    require_module("submitit")
    write(
        {
            "my.yaml": "defaults: [{override hydra/launcher: ours}]\nhydra: {launcher: {mem_gb: 8}}",
            "hydra/launcher/ours.yaml": "defaults: [submitit_slurm]\npartition: cpu,gpu",
        }
    )
    shown = cli("my.yaml", "--cfg", "hydra").stdout
    assert all(text in shown for text in ("SlurmLauncher", "mem_gb: 8", "partition: cpu,gpu"))


def test_an_environment_variable_is_saved_only_where_it_shaped_the_result(cli, files, monkeypatch):
    monkeypatch.setenv("PRIVATE", "private-value")
    monkeypatch.setenv("SCALE", "0.25")
    monkeypatch.setenv("BOOST", "1.2345")
    lines = ["data_dir: ${oc.env:PRIVATE}", "hotwords.boost: ${oc.env:BOOST}", "lm.scale: ${oc.env:SCALE}"]
    write({"my.yaml": "\n".join(lines)})
    record = graphpipe.build(files, config="my.yaml", trust_config=True)
    assert record.config["lm.scale"] == 0.25
    assert "hotwords.boost" not in record.config
    assert not [path for path in record.out.iterdir() if b"private-value" in path.read_bytes()]
