"""Makes a failed row of a submitit job that left no result.

Hydra's launchers raise at the first such job and wait for no other, and they keep the jobs to themselves.
"""

import subprocess
import time
from contextlib import AbstractContextManager, suppress
from unittest.mock import patch

import submitit
from hydra.core.utils import JobReturn, JobStatus
from submitit.core.utils import UncompletedJobError

from .job import JobResult

_SECONDS_BETWEEN_QUERIES = 15
_results = submitit.Job.results


def outliving_killed_jobs() -> AbstractContextManager[object]:
    return patch.object(submitit.Job, "results", _results_or_failure)


def _results_or_failure(job: submitit.Job[JobReturn]) -> list[JobReturn]:
    with suppress(UncompletedJobError):
        if _wait_for(job):
            return _results(job)
    failure = JobResult(error=f"It was ended from outside. Its log is {job.paths.stderr}")
    return [JobReturn(status=JobStatus.COMPLETED, _return_value=failure)]


def _wait_for(job: submitit.Job[JobReturn]) -> bool:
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
