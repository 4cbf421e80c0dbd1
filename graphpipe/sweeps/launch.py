"""Runs a sweep's jobs where `hydra/launcher` says."""

import re
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

from hydra.core.plugins import Plugins
from hydra.core.singleton import Singleton
from hydra.core.utils import run_job
from hydra.types import HydraContext
from omegaconf import DictConfig

from graphpipe.errors import ConfigError, GraphpipeError
from graphpipe.parallel import available_cores

from .job import Job, JobResult
from .workers import Workers

# Takes the task function, each job's overrides, and the number of the first job.
Launch = Callable[[Job, list[list[str]], int], list[JobResult]]


def jobs_at_once(config: DictConfig, count: int) -> int:
    """On one machine. Slurm gives each job cores of its own."""
    if _launcher_name(config) == "JoblibLauncher":
        wanted = config.hydra.launcher.n_jobs
        return min(count, wanted if wanted > 0 else max(1, available_cores() + 1 + min(wanted, -1)))
    return count if _launcher_name(config) == "LocalLauncher" else 1


@contextmanager
def launcher(context: HydraContext, config: DictConfig, count: int) -> Iterator[Launch]:
    if _launcher_name(config) in ("BasicLauncher", "JoblibLauncher"):
        with closing(Workers(jobs_at_once(config, count))) as workers:
            yield partial(_launch_here, workers, context, config)
    # The folder is written into a shell script, after Hydra has filled in its interpolations twice.
    elif re.search(r"[\r\n]|\$\{", config.hydra.sweep.dir):
        raise ConfigError(
            "This launcher takes no folder with a line break or ${ in it.", "Choose another out."
        )
    else:
        yield partial(_launch_with_plugin, context, config)


def _launcher_name(config: DictConfig) -> str:
    return config.hydra.launcher._target_.rpartition(".")[2]


def _launch_here(
    workers: Workers, context: HydraContext, config: DictConfig, task: Job, jobs: list[list[str]], first: int
) -> list[JobResult]:
    run = partial(_run_in_worker, Singleton.get_state(), context, config, task)
    return workers.run([partial(run, words, number) for number, words in enumerate(jobs, first)])


def _run_in_worker(
    hydra_state: Any, context: HydraContext, config: DictConfig, task: Job, words: list[str], number: int
) -> JobResult:
    Singleton.set_state(hydra_state)
    config = job_config(context, config, words, number)
    return run_job(task, config, "hydra.sweep.dir", "hydra.sweep.subdir", context).return_value


def job_config(context: HydraContext, sweep: DictConfig, words: list[str], number: int) -> DictConfig:
    config = context.config_loader.load_sweep_config(sweep, words)
    config.hydra.job.id = config.hydra.job.num = number
    return config


def _launch_with_plugin(
    context: HydraContext, config: DictConfig, task: Job, jobs: list[list[str]], first: int
) -> list[JobResult]:
    try:
        plugin = Plugins.instance().instantiate_launcher(context, task, config)
        if cluster := {"SlurmLauncher": "slurm", "LocalLauncher": "local"}.get(_launcher_name(config)):
            from .cluster import run_on_cluster

            return run_on_cluster(plugin, cluster, jobs, first)
        return [returned.return_value for returned in plugin.launch(jobs, first)]
    except RuntimeError as error:  # such as a job that Slurm refuses
        raise GraphpipeError(
            f"The launcher failed: {error}", "Check the keys under hydra.launcher."
        ) from error
