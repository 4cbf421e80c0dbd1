"""Submits jobs for Hydra's submitit launchers, which could neither outlive a killed job nor cancel any."""

import os
import signal
import subprocess
import time
from functools import partial
from typing import Any

import submitit
from hydra.core.singleton import Singleton

from graphpipe.interrupts import signal_handler, stopped_by

from .job import JobResult

_SECONDS_BETWEEN_QUERIES = 15
# submitit wants the other keys to begin with the name of the cluster.
_COMMON_KEYS = {
    "name", "timeout_min", "nodes", "tasks_per_node", "cpus_per_task", "gpus_per_node", "mem_gb",
    "stderr_to_stdout",
}  # fmt: skip


def run_on_cluster(launcher: Any, cluster: str, jobs: list[list[str]], first: int) -> list[JobResult]:
    """`cluster` is slurm or local. Each job is a list of overrides, and they are numbered from `first`."""
    keys = {key if key in _COMMON_KEYS else f"{cluster}_{key}": item for key, item in launcher.params.items()}
    requeues = {key: keys.pop(key) for key in keys.keys() & {"slurm_max_num_timeout"}}
    executor = submitit.AutoExecutor(keys.pop(f"{cluster}_submitit_folder"), cluster, **requeues)
    executor.update_parameters(**keys)
    state = Singleton.get_state()
    calls = [
        (words, "hydra.sweep.dir", number, str(number), state) for number, words in enumerate(jobs, first)
    ]
    columns = zip(*calls, strict=True)
    submitted: list[submitit.Job[Any]] = []
    interrupts: list[int] = []
    try:
        if cluster == "local":
            # Its processes inherit this. They would answer Ctrl-C with a traceback.
            with signal_handler(signal.SIGINT, signal.SIG_IGN):
                submitted = executor.map_array(partial(_run_until_sigterm, launcher), *columns)
        else:
            # A job can be cancelled only once its id is known.
            with signal_handler(signal.SIGINT, lambda number, _: interrupts.append(number)):
                submitted = executor.map_array(launcher, *columns)
        if interrupts:
            raise KeyboardInterrupt
        return [_result_of(job) for job in submitted]
    except BaseException:
        _cancel(submitted)
        raise


def _run_until_sigterm(launcher: Any, *arguments: Any) -> Any:
    with stopped_by(signal.SIGTERM):
        return launcher(*arguments)


def _result_of(job: submitit.Job[Any]) -> JobResult:
    if _wait_for(job) and not job.exception():
        return job.results()[0].return_value
    return JobResult(error=f"It was ended from outside. Its log is {job.paths.stderr}")


def _wait_for(job: submitit.Job[Any]) -> bool:
    """False if it has vanished. On a Slurm without accounting, submitit would wait for it for ever."""
    has_left = False
    while True:
        for _ in range(_SECONDS_BETWEEN_QUERIES):
            if job.done():
                return True
            time.sleep(1)
        if has_left:  # and its result has had time to reach this machine
            return False
        has_left = (
            isinstance(job, submitit.SlurmJob) and job.state == "UNKNOWN" and not _is_queued(job.job_id)
        )


def _is_queued(job_id: str) -> bool:
    """True too if Slurm does not answer."""
    query = subprocess.run(["squeue", "--noheader", "--jobs", job_id], capture_output=True, text=True)
    return "Invalid job id" not in query.stderr if query.returncode else bool(query.stdout)


def _cancel(jobs: list[submitit.Job[Any]]) -> None:
    if jobs and isinstance(jobs[0], submitit.SlurmJob):
        array = jobs[0].job_id.partition("_")[0]
        # submitit's jobs ignore the SIGTERM of a plain scancel, and would run until Slurm kills them.
        for flags in (["--state=PENDING"], ["--state=RUNNING", "--signal=INT"], []):
            subprocess.run(["scancel", "--quiet", *flags, array])
    else:
        # A local job's id is a process id. While the job starts, it may miss a signal.
        while jobs := [job for job in jobs if not job.done()]:
            for job in jobs:
                os.kill(int(job.job_id), signal.SIGTERM)
            time.sleep(0.5)
