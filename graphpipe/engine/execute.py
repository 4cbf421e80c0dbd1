"""One command from start to end: validate, plan, run, publish."""

import hashlib
import shutil
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from graphpipe.config.sample import check_sample_use
from graphpipe.config.saved import config_name_beside, saved_config_text
from graphpipe.config.schema import Config, validate_config
from graphpipe.errors import ConfigError, OutputError
from graphpipe.parallel import limit_threads

from .cache import Cache
from .inputs import InputFile, file_digest
from .keys import Keys
from .manifest import MANIFEST_NAME, manifest_text
from .plan import plan_command
from .preview import StepPreview, preview_plan
from .publish import check_out, publishing
from .record import FileRecord, RunRecord
from .results import FollowUp, NewFile, OutputFiles, Printout, StoredFile
from .runner import Runner


def execute(settings: Mapping[str, Any], command: str, default_out: Path) -> RunRecord:
    """Run a command on a plain config, with nested or dotted keys and no interpolations left."""
    config = validate_config(settings)
    out = config.run.out or default_out
    check_out(out)
    record = RunRecord(command, {}, used_sample=False)
    try:
        with limit_threads(config.run.threads):
            results = _run_command(config, command, record)
        record.printouts = [result for result in results if isinstance(result, Printout)]
        if outputs := [result for result in results if isinstance(result, OutputFiles)]:
            _publish(outputs, out, record)
    except OSError as error:
        raise OutputError(
            f"Cannot write {error.filename or 'the result'}: {error.strerror or error}.",
            "Check the free space and the permissions of out and cache_dir.",
        ) from error
    return record


def preview_command(config: Config, command: str) -> list[StepPreview]:
    plan = plan_command(config.stages, command)
    return preview_plan(plan, Keys(plan), Cache(config.run.cache_dir))


def _run_command(config: Config, command: str, record: RunRecord) -> list[Any]:
    """The results of the command's goals, and of any command that follows from them."""
    plan = plan_command(config.stages, command)
    keys = Keys(plan)
    record.used_sample = check_sample_use(keys.all_inputs(), config.run.data_dir)
    record.config = config.values_for([step.stage for step in plan.steps])
    with Runner(plan, keys, Cache(config.run.cache_dir)) as runner, ThreadPoolExecutor(1) as background:
        described = {file.key: background.submit(_describe_input, file) for file in keys.all_inputs()}
        results = [result for goal in plan.goals if not goal.runs_last for result in runner.results_of(goal)]
        last_steps = {goal: runner.arguments_of(goal) for goal in plan.goals if goal.runs_last}
        runner.finish_writes()
        record.inputs |= {key: description.result() for key, description in described.items()}
        record.stages += runner.records()
    own = {"record": record, "preview": partial(preview_command, config)}
    for step, arguments in last_steps.items():
        results.append(
            step.stage.run(**arguments, **{name: own[name] for name in step.stage.needs() & own.keys()})
        )
    for follow_up in [result for result in results if isinstance(result, FollowUp)]:
        results += _run_command(config.changed(follow_up.changes), follow_up.command, record)
    return results


def _describe_input(file: InputFile) -> FileRecord:
    return FileRecord(str(file.path), file.size, file_digest(file.path, hashlib.sha256))


def _publish(outputs: list[OutputFiles], out: Path, record: RunRecord) -> None:
    files: dict[str, NewFile | StoredFile] = {}
    for name, file in (item for output in outputs for item in output.files.items()):
        if files.setdefault(name, file) is not file:
            raise ConfigError(f"Two stages write {name}.", "Turn one of them off.")
    config_name = config_name_beside(files)
    files[config_name] = NewFile.of_text(saved_config_text(record.config))
    graphs = [name for output in outputs for name in output.graphs]
    with publishing(out, graphs, [Path(file.path) for file in record.inputs.values()]) as staged:
        record.outputs = [_place(file, staged / name) for name, file in files.items()]
        (staged / MANIFEST_NAME).write_text(manifest_text(record, config_name, graphs), encoding="utf-8")
    record.out = out


def _place(file: NewFile | StoredFile, path: Path) -> FileRecord:
    if isinstance(file, StoredFile):
        # A copy and not a link, so that an edit in `out` cannot reach the cache.
        shutil.copyfile(file.path, path)
        return FileRecord(path.name, file.size, file.sha256)
    with path.open("wb") as opened:
        file.write(opened)
    return FileRecord(path.name, path.stat().st_size, file_digest(path, hashlib.sha256))
