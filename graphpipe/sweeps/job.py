"""One job of a sweep. It may run in another process or on another machine."""

import logging
import pickle
import time
from contextlib import chdir, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import xxhash
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from graphpipe.config.compose import settings_of
from graphpipe.config.schema import validate_config
from graphpipe.engine.execute import execute, preview_command
from graphpipe.engine.preview import StepPreview
from graphpipe.engine.record import RunRecord
from graphpipe.engine.stage import absolute_path
from graphpipe.errors import ConfigError
from graphpipe.parallel import available_cores

from .worker import Worker, as_job_error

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


@dataclass(frozen=True)
class Job:
    """Hydra's task function. It returns a failure, because Hydra would drop all results after a raise."""

    command: str
    arguments: tuple[str, ...]
    jobs_at_once: int  # on one machine
    dry_run: bool
    cwd: Path  # joblib reuses the workers of an earlier sweep, which may have run elsewhere
    ledger: Path  # a folder that all jobs see, for their claims to an `out` and their results
    earlier_table: tuple[Path, ...]  # the files of an earlier sweep, which describe the jobs' folders
    worker: Worker | None = None  # where the launcher has no processes of its own

    def __call__(self, config: DictConfig) -> JobResult:
        hydra = HydraConfig.get()
        folder = Path(hydra.runtime.output_dir)
        kept = self.ledger / f"{hydra.job.num}.result"
        try:
            # A sweep that is launched again, after it lost a worker, repeats no job that had ended.
            with suppress(OSError, EOFError, pickle.UnpicklingError):
                return pickle.loads(kept.read_bytes())
            result = self._attempt(config, hydra.job.num, folder, str(hydra.sweep.subdir))
            with suppress(OSError):
                kept.write_bytes(pickle.dumps(result))
            return result
        finally:
            with suppress(OSError):
                folder.rmdir()  # Hydra made it, and it is empty unless it is the job's `out`

    def _attempt(self, config: DictConfig, number: int, folder: Path, subfolder: str) -> JobResult:
        result = JobResult(number)
        start = time.perf_counter()
        try:
            with chdir(self.cwd):
                self._run(config, folder, subfolder, result)
        except Exception as error:
            result.error = str(as_job_error(error))
            log.error("job %s failed: %s", number, result.error)
        else:
            log.info("job %s is done", number)
        result.seconds = time.perf_counter() - start
        return result

    def _run(self, config: DictConfig, folder: Path, subfolder: str, result: JobResult) -> None:
        settings = settings_of(config) | ({"arguments": self.arguments} if self.arguments else {})
        out = absolute_path(settings["out"]) / subfolder if settings.get("out") else folder
        self._claim(out, result.number)
        if self.jobs_at_once > 1 and not settings.get("threads"):
            settings["threads"] = max(1, available_cores() // self.jobs_at_once)
        if self.dry_run:
            result.preview = preview_command(validate_config(settings), self.command)
        else:
            for path in self.earlier_table:
                path.unlink(missing_ok=True)
            work = partial(execute, settings | {"out": out}, self.command, out)
            result.record = self.worker.call(work) if self.worker else work()

    def _claim(self, out: Path, number: int) -> None:
        claim = self.ledger / xxhash.xxh3_128_hexdigest(bytes(out))
        try:
            claim.symlink_to(str(number))
        except FileExistsError:
            # A job that Slurm has started again finds its own claim.
            if (owner := claim.readlink().name) != str(number):
                raise ConfigError(
                    f"{out} is the folder of job {owner}.", "Put every swept key in hydra.sweep.subdir."
                ) from None
        except OSError:  # on a cluster, jobs go on after the command that holds the ledger has ended
            pass
