"""One job of a sweep. It may run in another process or on another machine."""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hydra.conf import HydraConf
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from graphpipe.config.compose import settings_of
from graphpipe.engine.execute import execute
from graphpipe.engine.ownership import remove_own_files
from graphpipe.engine.preview import StepPreview
from graphpipe.engine.record import RunRecord
from graphpipe.engine.stage import absolute_path
from graphpipe.errors import ConfigError, GraphpipeError
from graphpipe.parallel import MAX_DEFAULT_THREADS, available_cores

CSV_NAME, PAGE_NAME, CONFIG_NAME = "sweep.csv", "sweep.html", "multirun.yaml"
log = logging.getLogger("graphpipe")


@dataclass
class JobResult:
    number: int = 0
    swept: dict[str, str] = field(default_factory=dict)  # its values of the keys in which the jobs differ
    seconds: float = 0.0
    record: RunRecord | None = None
    preview: list[StepPreview] = field(default_factory=list)  # in a dry run, instead of the record
    error: str = ""

    @property
    def failed(self) -> bool:
        return bool(self.error or (self.record and self.record.failed))

    def figures(self, topic: str) -> dict[str, Any]:
        return self.record.figures(topic) if self.record else {}


@dataclass(frozen=True)
class Job:
    """Hydra's task function. It returns a failure, because Hydra would drop all results after a raise."""

    command: str
    arguments: Sequence[str]
    jobs_at_once: int  # on one machine
    owners: dict[int, int]  # for a job whose folder is an earlier job's, that job

    def __call__(self, config: DictConfig) -> JobResult:
        hydra = HydraConfig.get()
        result = JobResult(hydra.job.num)
        start = time.perf_counter()
        try:
            result.record = self._run(config, hydra)
            log.info("job %s is done", result.number)
        except Exception as error:
            is_bug = not isinstance(error, GraphpipeError)
            result.error = repr(error) if is_bug else str(error)
            log.error("job %s failed: %s", result.number, result.error, exc_info=is_bug)
        result.seconds = time.perf_counter() - start
        with suppress(OSError):
            Path(hydra.runtime.output_dir).rmdir()  # Hydra made it, and it is empty unless it is `out`
        return result

    def _run(self, config: DictConfig, hydra: HydraConf) -> RunRecord:
        out = job_folder(config, hydra)
        if hydra.job.num in self.owners:
            raise ConfigError(
                f"{out} is the folder of job {self.owners[hydra.job.num]}.",
                "Put every swept key in hydra.sweep.subdir.",
            )
        settings = settings_of(config, self.arguments) | {"out": out}
        if self.jobs_at_once > 1 and not settings.get("threads"):
            settings["threads"] = min(max(1, available_cores() // self.jobs_at_once), MAX_DEFAULT_THREADS)
        # An earlier sweep's table describes the folders that are now replaced.
        remove_own_files(Path(hydra.sweep.dir), [CSV_NAME, PAGE_NAME, CONFIG_NAME])
        return execute(settings, self.command, out)


def job_folder(config: DictConfig, hydra: HydraConf) -> Path:
    return absolute_path(config.get("out") or hydra.sweep.dir) / str(hydra.sweep.subdir)
