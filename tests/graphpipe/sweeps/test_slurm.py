"""A sweep on a real one-node Slurm: `pytest -m slurm`, as root."""

import os

import pytest

from tests.support.command import SAMPLE, computed, result_in, run_process
from tests.support.faulty_plugin import environment_with_faults
from tests.support.outside import PROJECT, missing, require_module, require_program

pytestmark = pytest.mark.slurm
SWEEP = [
    "-m",
    "+lang=bpe500",
    "+lm=3gram",
    "topology=standard,compact",
    "target=kaldi,wenet",
    "lm.scale=0.5,1,2",
]


@pytest.fixture
def slurm(tmp_path):
    """The words before a command that is to run beside Slurm."""
    require_module("submitit")
    for program in ("unshare", "ip", "munged", "slurmctld", "slurmd", "sbatch"):
        require_program(program)
    if os.geteuid() != 0:
        missing("needs root, to start Slurm")
    return ["bash", PROJECT / "tests/support/with_slurm.sh", tmp_path / "slurm"]


def test_a_killed_job_is_a_failed_row(cli, slurm, tmp_path):
    cli(*SAMPLE)
    words = ["-m", *SAMPLE, "fault=kill,none", "hydra/launcher=submitit_slurm", "out=out"]
    done = run_process(*words, status=1, through=slurm, env=environment_with_faults(tmp_path), timeout=300)
    killed, other = (line for line in done.stdout.splitlines() if line.startswith(("0 ", "1 ")))
    assert "ended from outside" in killed
    assert other.split()[-1] == "ok"


INTERRUPT = """
set -m
"$@" 2> errors &
until grep -qrs hanging out/.submitit; do sleep 0.2; done
kill -INT -- -$!
wait $!
echo $? > status
for _ in $(seq 50); do [ -z "$(squeue --noheader)" ] && exit; sleep 0.2; done
exit 1
"""


def test_ctrl_c_cancels_the_running_and_the_waiting_jobs(cli, slurm, tmp_path):
    cli(*SAMPLE)
    words = ["-m", *SAMPLE, "fault=hang", "lm.scale=1,2,3,4,5", "hydra/launcher=submitit_slurm", "out=out"]
    script = ["env", "--default-signal=INT", "bash", "-c", INTERRUPT, "bash"]
    run_process(*words, through=[*slurm, *script], env=environment_with_faults(tmp_path), timeout=120)
    assert (tmp_path / "status").read_text() == "130\n"
    assert (tmp_path / "errors").read_text().endswith("graphpipe: interrupted.\n")
    assert "Traceback" not in (tmp_path / "errors").read_text()


def test_twelve_jobs_on_slurm_parse_the_lm_once(cli, slurm, tmp_path):
    cli(*SWEEP, "cache_dir=local_cache", "out=local")
    run_process(*SWEEP, "hydra/launcher=submitit_slurm", "out=out", through=slurm, timeout=900)

    assert (tmp_path / "slurm/slurmd.log").read_text().count("Launching batch job") == 12
    jobs = [tmp_path / "out" / str(number) for number in range(12)]
    assert [result_in(job) for job in jobs] == [result_in(tmp_path / "local" / job.name) for job in jobs]
    assert [sum(stage in computed(job) for job in jobs) for stage in ("lm_arpa", "G", "LG")] == [1, 1, 3]
