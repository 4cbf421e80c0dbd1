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


def test_twelve_jobs_on_slurm_parse_the_lm_once(cli, slurm, tmp_path):
    cli(*SWEEP, "cache_dir=local_cache", "out=local")
    run_process(*SWEEP, "hydra/launcher=submitit_slurm", "out=out", through=slurm, timeout=900)

    assert (tmp_path / "slurm/slurmd.log").read_text().count("Launching batch job") == 12
    jobs = [tmp_path / "out" / str(number) for number in range(12)]
    assert [result_in(job) for job in jobs] == [result_in(tmp_path / "local" / job.name) for job in jobs]
    assert [sum(stage in computed(job) for job in jobs) for stage in ("arpa", "G", "LG")] == [1, 1, 3]
