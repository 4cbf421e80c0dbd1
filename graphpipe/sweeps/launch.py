"""Hands a sweep to Hydra's sweeper and launcher, and collects the jobs' results."""

import logging
import tempfile
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, cast

from hydra._internal.callbacks import Callbacks
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf

from graphpipe.config.compose import Composer, config_errors
from graphpipe.config.overrides import Setting, literal, typed_key
from graphpipe.config.saved import without_interpolation
from graphpipe.config.schema import check_key
from graphpipe.engine.manifest import MANIFEST_NAME
from graphpipe.engine.publish import check_names, check_out, publish
from graphpipe.engine.record import RunRecord
from graphpipe.engine.stage import absolute_path
from graphpipe.engine.system import system_errors
from graphpipe.errors import ConfigError, GraphpipeError, LimitError
from graphpipe.parallel import available_cores

from .job import Job, JobResult
from .table import CSV_NAME, PAGE_NAME, Row, job_row, table_files, table_text
from .worker import Worker

if TYPE_CHECKING:
    from hydra._internal.core_plugins.basic_sweeper import BasicSweeper

MAX_JOBS = 10_000
log = logging.getLogger("graphpipe")


@dataclass(frozen=True)
class SweepResult:
    jobs: list[JobResult]
    out: Path | None  # holds the table and the jobs' folders; None after a dry run

    @property
    def failed(self) -> bool:
        return any(job.failed for job in self.jobs)

    @property
    def rows(self) -> list[Row]:
        """The table, by the columns of the CSV file. `pandas.DataFrame` takes it."""
        return [job_row(job) for job in self.jobs]

    def __repr__(self) -> str:
        return table_text(self.jobs)


def run_sweep(
    composer: Composer,
    settings: Sequence[Setting],
    command: str,
    arguments: Sequence[str],
    dry_run: bool,
    worker: Worker,
) -> SweepResult:
    """`worker` runs the jobs of the basic launcher."""
    config = composer.compose(settings, sweeping=True)
    with config_errors():
        overrides = _task_overrides(composer, config)
        parser = OverridesParser.create(composer.loader)
        parsed = parser.parse_overrides(overrides)
        swept = _swept(parsed)
        count = _job_count(swept)
        folder = _sweep_folder(config)
    # A misspelt key would fail every job, perhaps after hours in a queue.
    for override in parsed:
        if not composer.loader.repository.group_exists(override.key_or_group):
            check_key(typed_key(override.key_or_group))
    with system_errors(), ExitStack() as stack:
        if dry_run:
            _use_basic_launcher(composer, config)
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        earlier_table = _earlier_table(folder)
        folder.mkdir(parents=True, exist_ok=True)
        ledger = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=folder, prefix=".ledger-")))
        at_once = _jobs_at_once(config, count)
        job = Job(command, tuple(arguments), at_once, dry_run, Path.cwd(), ledger, earlier_table)
        log.info("Sweeping %d %s.", count, "job" if count == 1 else "jobs")
        jobs = []
        for number, (words, result) in enumerate(_launch(composer, config, overrides, job, folder, worker)):
            values = {o.key_or_group: _shown(o) for o in parser.parse_overrides(list(words))}
            result.number = number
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


def _job_count(swept: list[Override]) -> int:
    count = 1
    for override in swept:
        count *= len(list(islice(override.sweep_iterator(), MAX_JOBS + 1)))
        if not count:
            raise ConfigError(f"{str(override.input_line).lstrip('+')} gives no value to sweep over.")
    if count > MAX_JOBS:
        raise LimitError(f"The sweep has too many jobs: the limit is {MAX_JOBS:,}.", "Split it.")
    return count


def _shown(override: Override) -> str:
    return value if isinstance(value := override.value(), str) else literal(value)


def _sweep_folder(config: DictConfig) -> Path:
    """`out`, if that is the same for all jobs."""
    is_fixed = "out" in list(config) and not OmegaConf.is_interpolation(config, "out") and config.out
    return absolute_path(config.out if is_fixed else config.hydra.sweep.dir)


def _earlier_table(folder: Path) -> tuple[Path, ...]:
    """What would keep the table from being written is refused now, and not after the last job."""
    check_out(folder, writes_graph=False)
    check_names(folder, [CSV_NAME, PAGE_NAME, MANIFEST_NAME])
    return tuple(path for path in (folder / CSV_NAME, folder / PAGE_NAME) if path.exists())


def _launches_with(config: DictConfig, *launchers: str) -> bool:
    return config.hydra.launcher._target_.endswith(launchers)


def _use_basic_launcher(composer: Composer, config: DictConfig) -> None:
    config.hydra.launcher = composer.compose(["hydra/launcher=basic"], sweeping=True).hydra.launcher


def _jobs_at_once(config: DictConfig, count: int) -> int:
    """On one machine. Slurm gives each job cores of its own."""
    if _launches_with(config, "JoblibLauncher"):
        wanted = config.hydra.launcher.n_jobs
        return min(count, wanted if wanted > 0 else available_cores())
    return count if _launches_with(config, "LocalLauncher") else 1


def _launch(
    composer: Composer, config: DictConfig, overrides: list[str], job: Job, folder: Path, worker: Worker
) -> list[tuple[Sequence[str], JobResult]]:
    """Each job's overrides and result."""
    # Workers compose the config again, from the overrides.
    config.hydra.overrides.hydra.append(f"hydra.sweep.dir={literal(folder)}")
    config.hydra.sweep.dir = without_interpolation(str(folder))
    callbacks = Callbacks(config)
    context = HydraContext(composer.loader, callbacks)

    def launch(task: Job) -> list[tuple[Sequence[str], JobResult]]:
        with ExitStack() as stack:
            if _launches_with(config, "BasicLauncher"):
                task = replace(task, jobs_at_once=1, worker=worker)
            else:
                worker.close()
            if _launches_with(config, "LocalLauncher", "SlurmLauncher"):
                from .killed_jobs import outliving_killed_jobs

                stack.enter_context(outliving_killed_jobs())
            sweeper = Plugins.instance().instantiate_sweeper(
                hydra_context=context, task_function=task, config=config
            )
            results = [returned.return_value for returned in chain(*sweeper.sweep(overrides))]
            return list(zip(chain(*cast("BasicSweeper", sweeper).overrides or ()), results, strict=True))

    try:
        with config_errors():
            callbacks.on_multirun_start(config=config, config_name=composer.source.name)
            try:
                results = launch(job)
            except BrokenExecutor:
                # joblib ends all its workers when one is killed, and does not say whose job that was.
                log.warning("A worker was killed. The jobs that have not ended now run one at a time.")
                _use_basic_launcher(composer, config)
                results = launch(job)
            callbacks.on_multirun_end(config=config, config_name=composer.source.name)
    except RuntimeError as error:  # such as a job that Slurm refuses
        raise GraphpipeError(
            f"The launcher failed: {error}", "Check the keys under hydra.launcher."
        ) from error
    return results
