"""One command from start to end: validate, plan, run, publish."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any

from graphpipe.config.sample import check_sample_use
from graphpipe.config.saved import config_name_beside, saved_config_text
from graphpipe.config.schema import Config, takes_arguments, validate_config
from graphpipe.errors import ConfigError
from graphpipe.parallel import limit_threads

from .cache import open_cache
from .keys import Keys
from .ownership import check_out
from .plan import plan_command
from .preview import StepPreview, preview_plan
from .publish import publish
from .record import RunRecord
from .results import FollowUp, NewFile, OutputFiles, Printout, StoredFile
from .runner import Runner
from .system import system_errors
from .upkeep import prune_entries


def execute(settings: Mapping[str, Any], command: str, default_out: Path) -> RunRecord:
    """Run a command on a plain config, with nested or dotted keys and no interpolations left."""
    config = validate_config(settings)
    options = config.run
    _check_arguments(config, command)
    out = options.out or default_out
    record = RunRecord(command, {}, used_sample=False)
    with system_errors(), limit_threads(options.threads), ExitStack() as open_caches:
        check_out(out)
        results = _run_command(config, command, record, open_caches)
        record.printouts = [result for result in results if isinstance(result, Printout)]
        if outputs := [result for result in results if isinstance(result, OutputFiles)]:
            _publish_outputs(outputs, out, record)
    if not all(stage.cached for stage in record.stages):
        with suppress(OSError):  # the result is there, whatever is wrong with the cache
            prune_entries(options.cache_dir, options.cache_max_size, options.cache_max_days)
    return record


def preview_command(config: Config, command: str) -> list[StepPreview]:
    plan = plan_command(config.stages, command)
    with system_errors():
        keys = Keys(plan)
        check_sample_use(keys.all_inputs(), config.run.data_dir)
        return preview_plan(plan, keys, config.run.cache_dir)


def _check_arguments(config: Config, command: str) -> None:
    """A stray word is most often the rest of a path with a space in it."""
    if (words := config.given.get("arguments")) and not takes_arguments(command):
        raise ConfigError(f"{command} does not understand {words[0]}.", "Keys are set as key=value.")


def _run_command(config: Config, command: str, record: RunRecord, open_caches: ExitStack) -> list[Any]:
    """The results of the command's goals, and of any command that follows from them."""
    plan = plan_command(config.stages, command)
    keys = Keys(plan)
    record.used_sample = check_sample_use(keys.all_inputs(), config.run.data_dir)
    record.config = config.values_for([step.stage for step in plan.steps])
    record.config_command = command
    cache = open_caches.enter_context(open_cache(config.run.cache_dir, [keys[step] for step in plan.steps]))
    with ExitStack() as until_done, ThreadPoolExecutor(1) as background:
        runner = Runner(plan, keys, cache, until_done)
        inputs = background.submit(lambda: {file.key: file.described() for file in keys.all_inputs()})
        results = [result for goal in plan.goals if not goal.runs_last for result in runner.results_of(goal)]
        last_steps = {goal: runner.arguments_of(goal) for goal in plan.goals if goal.runs_last}
        runner.finish_writes()
        record.inputs |= inputs.result()
        record.add_stages(runner.records())
    from_engine = {"record": record, "preview": partial(preview_command, config)}
    for step, arguments in last_steps.items():
        wanted = {name: value for name, value in from_engine.items() if name in step.stage.needs()}
        result = step.stage.run(**arguments, **wanted)
        results += result if len(step.stage.gives) > 1 else [result]
    for follow_up in [result for result in results if isinstance(result, FollowUp)]:
        results += _run_command(config.changed(follow_up.changes), follow_up.command, record, open_caches)
    return results


def _publish_outputs(outputs: list[OutputFiles], out: Path, record: RunRecord) -> None:
    files: dict[str, NewFile | StoredFile] = {}
    for name, file in (item for output in outputs for item in output.files.items()):
        if files.setdefault(name, file) != file:
            raise ConfigError(f"Two stages write {name}.", "Turn one of them off.")
    config_name = config_name_beside(files)
    files[config_name] = NewFile.of_text(saved_config_text(record.config))
    publish(files, [name for output in outputs for name in output.graphs], out, record, config_name)
