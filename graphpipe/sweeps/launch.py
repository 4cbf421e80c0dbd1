"""Hands a sweep to Hydra's sweeper and launcher, and collects the jobs' results."""

import logging
import math
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from hydra._internal.callbacks import Callbacks
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf

from graphpipe.config.compose import Composer, config_errors
from graphpipe.config.overrides import Setting, literal, typed_key
from graphpipe.config.saved import without_interpolation
from graphpipe.engine.publish import check_out, publish
from graphpipe.engine.record import RunRecord
from graphpipe.engine.stage import absolute_path
from graphpipe.engine.system import system_errors
from graphpipe.errors import GraphpipeError, LimitError
from graphpipe.parallel import available_cores

from .job import Job, JobResult
from .table import table_files

MAX_JOBS = 10_000


@dataclass(frozen=True)
class SweepResult:
    jobs: list[JobResult]
    out: Path | None  # holds the table and the jobs' folders; None after a dry run

    @property
    def failed(self) -> bool:
        return any(job.failed for job in self.jobs)


def run_sweep(
    composer: Composer, settings: Sequence[Setting], command: str, arguments: Sequence[str], dry_run: bool
) -> SweepResult:
    config = composer.compose(settings, sweeping=True)
    with config_errors():
        overrides = _task_overrides(composer, config)
        parser = OverridesParser.create(composer.loader)
        swept = _swept(parser.parse_overrides(overrides))
        count = math.prod(len(list(islice(override.sweep_iterator(), MAX_JOBS + 1))) for override in swept)
        folder = _sweep_folder(config)
    if count > MAX_JOBS:
        raise LimitError(f"The sweep has too many jobs: the limit is {MAX_JOBS:,}.", "Split it.")
    with system_errors(), ExitStack() as stack:
        if dry_run:
            config.hydra.launcher = composer.compose(["hydra/launcher=basic"], sweeping=True).hydra.launcher
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        check_out(folder, writes_graph=False)
        folder.mkdir(parents=True, exist_ok=True)
        claims = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=folder, prefix=".claims-")))
        job = Job(
            command,
            tuple(arguments),
            _jobs_at_once(config.hydra.launcher, count),
            dry_run,
            Path.cwd(),
            claims,
        )
        logging.getLogger("graphpipe").info("Sweeping %d jobs.", count)
        jobs = []
        for job_overrides, result in _launch(composer, config, overrides, job, folder):
            values = {o.key_or_group: _shown(o) for o in parser.parse_overrides(job_overrides)}
            result.swept = {typed_key(o.key_or_group): values[o.key_or_group] for o in swept}
            jobs.append(result)
        if not dry_run:
            publish(table_files(jobs), [], folder, RunRecord("sweep", {}, used_sample=False))
    return SweepResult(jobs, None if dry_run else folder)


def _task_overrides(composer: Composer, config: DictConfig) -> list[str]:
    """An experiment's own sweep is read like the command line, which comes later and wins."""
    params = config.hydra.sweeper.get("params")
    own = OmegaConf.to_container(params) if params else {}
    typed = OmegaConf.to_container(config.hydra.overrides.task)
    assert isinstance(own, dict) and isinstance(typed, list)
    config.hydra.sweeper.params = None
    return composer.overrides([f"{key!s}={value}" for key, value in own.items()], sweeping=True) + typed


def _swept(overrides: list[Override]) -> list[Override]:
    latest = {override.get_key_element(): override for override in overrides}
    return [override for override in latest.values() if override.is_sweep_override()]


def _shown(override: Override) -> str:
    return value if isinstance(value := override.value(), str) else literal(value)


def _sweep_folder(config: DictConfig) -> Path:
    """`out`, if that is the same for all jobs."""
    is_fixed = "out" in list(config) and not OmegaConf.is_interpolation(config, "out") and config.out
    return absolute_path(config.out if is_fixed else config.hydra.sweep.dir)


def _jobs_at_once(launcher: DictConfig, count: int) -> int:
    """On one machine. Slurm gives each job cores of its own."""
    if launcher._target_.endswith("JoblibLauncher"):
        return min(count, launcher.n_jobs if launcher.n_jobs > 0 else available_cores())
    return count if launcher._target_.endswith("LocalLauncher") else 1


def _launch(
    composer: Composer, config: DictConfig, overrides: list[str], job: Job, folder: Path
) -> list[tuple[list[str], JobResult]]:
    # Workers compose the config again, from the overrides.
    config.hydra.overrides.hydra.append(f"hydra.sweep.dir={literal(folder)}")
    config.hydra.sweep.dir = without_interpolation(str(folder))
    callbacks = Callbacks(config)
    context = HydraContext(composer.loader, callbacks)
    try:
        with config_errors():
            callbacks.on_multirun_start(config=config, config_name=composer.source.name)
            sweeper = Plugins.instance().instantiate_sweeper(
                hydra_context=context, task_function=job, config=config
            )
            batches = sweeper.sweep(overrides)
            callbacks.on_multirun_end(config=config, config_name=composer.source.name)
    except RuntimeError as error:  # how joblib and submitit report a worker that was killed
        raise GraphpipeError(
            f"The launcher failed: {error}", "What the jobs finished is in the cache for the next sweep."
        ) from error
    return [(list(returned.overrides), returned.return_value) for batch in batches for returned in batch]
