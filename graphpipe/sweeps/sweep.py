"""Turns swept keys into jobs, launches them, and writes their table."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, product
from math import prod
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf

from graphpipe.config.compose import as_running, config_errors, settings_of
from graphpipe.config.loader import Loader
from graphpipe.config.overrides import Setting, literal, typed_key
from graphpipe.config.saved import without_interpolation
from graphpipe.config.schema import check_key, validate_config
from graphpipe.engine.execute import preview_command
from graphpipe.engine.manifest import MANIFEST_NAME
from graphpipe.engine.ownership import check_names, check_out
from graphpipe.engine.publish import publish_files
from graphpipe.engine.results import NewFile
from graphpipe.engine.stage import absolute_path
from graphpipe.engine.system import system_errors
from graphpipe.errors import ConfigError, GraphpipeError, LimitError

from .job import CONFIG_NAME, CSV_NAME, PAGE_NAME, Job, JobResult, job_folder
from .launch import job_config, jobs_at_once, launcher
from .table import Row, job_rows, table_files, table_text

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
        return job_rows(self.jobs)

    def __repr__(self) -> str:
        return table_text(self.jobs)


def run_sweep(
    loader: Loader, settings: Sequence[Setting], command: str, arguments: Sequence[str], dry_run: bool
) -> SweepResult:
    config = loader.compose(settings, sweeping=True)
    with system_errors(), config_errors():
        parser = OverridesParser.create(loader)
        overrides = _overrides(loader, parser, config)
        jobs = _combinations(overrides)
        folder = _fix_folder(config)
        context = loader.context(config)
        if dry_run:
            configs = (job_config(context, config, words, number) for number, words in enumerate(jobs))
            results = [_preview(job, command, arguments) for job in configs]
        else:
            results = _launch(context, config, jobs, command, arguments)
    swept = {override.key_or_group for override in overrides if override.is_sweep_override()}
    for number, (words, result) in enumerate(zip(jobs, results, strict=True)):
        values = {override.key_or_group: override.value() for override in parser.parse_overrides(words)}
        result.number = number
        result.swept = {typed_key(key): _shown(value) for key, value in values.items() if key in swept}
    if dry_run:
        return SweepResult(results, None)
    files = table_files(results) | {CONFIG_NAME: NewFile.of_text(OmegaConf.to_yaml(config))}
    with system_errors():
        publish_files(files, folder, "sweep")
    return SweepResult(results, folder)


def _overrides(loader: Loader, parser: OverridesParser, config: DictConfig) -> list[Override]:
    """One for each key. An experiment's own sweep is read like the command line, which wins."""
    if config.hydra.runtime.choices["hydra/sweeper"] != "basic":
        raise ConfigError("Sweeps use Hydra's basic sweeper.", "Leave hydra/sweeper out.")
    hydra: Any = OmegaConf.to_container(config.hydra)
    own = [f"{key}={value}" for key, value in (hydra["sweeper"]["params"] or {}).items()]
    words = loader.overrides(own, sweeping=True) + hydra["overrides"]["task"]
    latest = {override.get_key_element(): override for override in parser.parse_overrides(words)}
    # A misspelt key would fail every job, perhaps after hours in a queue.
    for override in latest.values():
        if not loader.repository.group_exists(override.key_or_group):
            check_key(typed_key(override.key_or_group))
    return list(latest.values())


def _combinations(overrides: list[Override]) -> list[list[str]]:
    """Each job's overrides."""
    choices = []
    for override in overrides:
        if override.is_sweep_override():
            values = list(islice(override.sweep_string_iterator(), MAX_JOBS + 1))
        else:
            values = [override.get_value_element_as_str()]
        if not values:
            raise ConfigError(f"{str(override.input_line).lstrip('+')} gives no value to sweep over.")
        choices.append([f"{override.get_key_element()}={value}" for value in values])
    if prod(map(len, choices)) > MAX_JOBS:
        raise LimitError(f"The sweep has too many jobs: the limit is {MAX_JOBS:,}.", "Split it.")
    return list(map(list, product(*choices)))


def _fix_folder(config: DictConfig) -> Path:
    """The sweep's folder is `out`, if that is the same for all jobs."""
    is_fixed = "out" in list(config) and not OmegaConf.is_interpolation(config, "out") and config.out
    folder = absolute_path(config.out if is_fixed else config.hydra.sweep.dir)
    config.hydra.sweep.dir = without_interpolation(str(folder))
    # Each job composes its config again, from the overrides.
    config.hydra.overrides.hydra.append(f"hydra.sweep.dir={literal(folder)}")
    return folder


def _shown(value: object) -> str:
    return value if isinstance(value, str) else literal(value)


def _preview(config: DictConfig, command: str, arguments: Sequence[str]) -> JobResult:
    try:
        with as_running(config):
            return JobResult(
                preview=preview_command(validate_config(settings_of(config, arguments)), command)
            )
    except GraphpipeError as error:
        log.error("job %s failed: %s", config.hydra.job.num, error)
        return JobResult(error=str(error))


def _launch(
    context: HydraContext, config: DictConfig, jobs: list[list[str]], command: str, arguments: Sequence[str]
) -> list[JobResult]:
    batch_size = config.hydra.sweeper.max_batch_size
    if batch_size is not None and batch_size < 1:
        raise ConfigError(f"hydra.sweeper.max_batch_size={batch_size}: it should be at least 1, or null.")
    batch_size = batch_size or len(jobs)
    # What would keep the table from being written is refused now, and not after the last job.
    check_out(Path(config.hydra.sweep.dir), writes_graph=False)
    check_names(Path(config.hydra.sweep.dir), [CSV_NAME, PAGE_NAME, CONFIG_NAME, MANIFEST_NAME])
    # This config is written to `out`. Each job copies these variables from its own environment.
    for name in config.hydra.job.env_copy:
        config.hydra.job.env_set[name] = f"${{oc.env:{name}}}"
    with launcher(context, config, len(jobs)) as launch:
        task = Job(command, arguments, jobs_at_once(config, len(jobs)), _folder_owners(context, config, jobs))
        log.info("Sweeping %d %s.", len(jobs), "job" if len(jobs) == 1 else "jobs")
        context.callbacks.on_multirun_start(config=config, config_name=config.hydra.job.config_name)
        results = []
        for first in range(0, len(jobs), batch_size):
            results += launch(task, jobs[first : first + batch_size], first)
        context.callbacks.on_multirun_end(config=config, config_name=config.hydra.job.config_name)
    return results


def _folder_owners(context: HydraContext, sweep: DictConfig, jobs: list[list[str]]) -> dict[int, int]:
    """Composes each job, which also refuses an unknown preset before any job starts."""
    first_in: dict[Path, int] = {}
    owners = {}
    for number, words in enumerate(jobs):
        config = job_config(context, sweep, words, number)
        with as_running(config):
            owners[number] = first_in.setdefault(job_folder(config, config.hydra), number)
    return {number: owner for number, owner in owners.items() if owner != number}
