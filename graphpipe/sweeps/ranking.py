"""A sweep's best job, and those that chance alone could have put behind it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from graphpipe.decode.bootstrap import ties_with

from .job import JobResult


class Ranking(NamedTuple):
    best: JobResult
    ties: list[JobResult]

    def __str__(self) -> str:
        figures = self.best.figures("wer")
        keys = " ".join(f"{key}={value}" for key, value in self.best.swept.items())
        rate = f"{figures['unit']} {figures['wer']:.2f}%{' on the tuning set' * figures['on_tuning_set']}"
        ties = ", ".join(str(job.number) for job in self.ties)
        others = f"tied within the 95% interval: {ties}" if ties else "no other is within the 95% interval"
        return f"job {self.best.number} ({keys}), {rate}; {others}"


def rank_jobs(jobs: Sequence[JobResult]) -> list[Ranking]:
    """One for each test set that several jobs were scored on. With equal errors, the smaller graph wins."""
    by_test_set = defaultdict(list)
    for job in jobs:
        if "test_set" in (figures := job.figures("wer")):
            by_test_set[figures["test_set"], figures["unit"], figures["length"]].append(job)
    return [_ranked(rivals) for rivals in by_test_set.values() if len(rivals) > 1]


def _ranked(jobs: list[JobResult]) -> Ranking:
    best = min(jobs, key=lambda job: (job.figures("wer")["errors"], job.figures("graph").get("bytes", 0)))
    others = [job for job in jobs if job is not best]
    errors = [job.figures("wer")["utterance_errors"] for job in [best, *others]]
    is_tied = ties_with(errors[0], errors[1:])
    return Ranking(best, [job for job, ties in zip(others, is_tied, strict=True) if ties])
