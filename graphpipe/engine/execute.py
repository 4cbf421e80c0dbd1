"""One command from start to end: validate, plan, run, publish."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from graphpipe.config.sample import check_sample_use
from graphpipe.config.saved import config_name_beside, saved_config_text
from graphpipe.config.schema import Config, takes_arguments, validate_config
from graphpipe.errors import ConfigError
from graphpipe.parallel import limit_threads

from .cache import open_cache
from .destination import Destination, NotAtHand
from .inputs import InputFile
from .keys import Keys
from .ownership import check_out
from .plan import Plan, plan_command, takes_trial
from .preview import StepPreview, preview_plan
from .publish import publish
from .record import FileRecord, RunRecord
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
    with system_errors(), limit_threads(options.threads):
        check_out(out)
        try:
            record = _run_and_publish(config, command, out, reuses_out=True)
        except NotAtHand:  # `out` has changed under this run
            record = _run_and_publish(config, command, out, reuses_out=False)
    if not all(stage.cached for stage in record.stages):
        with suppress(OSError):  # the result is there, whatever is wrong with the cache
            prune_entries(options.cache_dir, options.cache_max_size, options.cache_max_days)
    return record


def preview_command(config: Config, command: str, default_out: Path = Path()) -> list[StepPreview]:
    plan = plan_command(config.stages, command)
    with system_errors(), ExitStack() as until_done:
        keys = Keys(plan)
        check_sample_use(keys.all_inputs(), config.run.data_dir)
        destination = Destination(config.run.out or default_out, until_done)
        return preview_plan(plan, keys, config.run.cache_dir, destination)


def _check_arguments(config: Config, command: str) -> None:
    """A stray word is most often the rest of a path with a space in it."""
    if (words := config.given.get("arguments")) and not takes_arguments(command):
        raise ConfigError(f"{command} does not understand {words[0]}.", "Keys are set as key=value.")


def _run_and_publish(config: Config, command: str, out: Path, reuses_out: bool) -> RunRecord:
    record = RunRecord(command, {}, used_sample=False)
    with ExitStack() as until_done:
        run = _Run(record, Destination(out, until_done, reuses_out), until_done)
        results = run.results_of(config, command)
        record.printouts = [result for result in results if isinstance(result, Printout)]
        if outputs := [result for result in results if isinstance(result, OutputFiles)]:
            run.publish(outputs)
    return record


@dataclass
class _Run:
    """What a command shares with those that follow from it."""

    record: RunRecord
    destination: Destination
    until_done: ExitStack
    keys: list[str] = field(default_factory=list)  # of all goals so far
    described: dict[InputFile, FileRecord] = field(default_factory=dict)

    def results_of(self, config: Config, command: str) -> list[Any]:
        """The results of the command's goals, and of any command that follows from them."""
        plan = plan_command(config.stages, command)
        if any(takes_trial(goal.stage) for goal in plan.goals):
            for settled in self._run_plan(config, command, plan_command(config.stages, command, takes_trial)):
                config = config.changed(settled.changes)
            plan = plan_command(config.stages, command, lambda stage: not takes_trial(stage))
        results = self._run_plan(config, command, plan)
        for follow_up in [result for result in results if isinstance(result, FollowUp)]:
            results += self.results_of(config.changed(follow_up.changes), follow_up.command)
        return results

    def publish(self, outputs: list[OutputFiles]) -> None:
        files: dict[str, NewFile | StoredFile] = {}
        for name, file in (item for output in outputs for item in output.files.items()):
            if files.setdefault(name, file) != file:
                raise ConfigError(f"Two stages write {name}.", "Turn one of them off.")
        config_name, config_text = config_name_beside(files), saved_config_text(self.record.config)
        files[config_name] = NewFile.of_text(config_text)
        result = OutputFiles(files, tuple(name for output in outputs for name in output.graphs))
        run_key = ascii((self.record.command, self.keys, config_text, self.record.inputs))
        publish(result, self.destination, self.record, config_name, run_key)

    def _trial(self, config: Config, changes: Mapping[str, Any], artifact: str) -> dict[str, int]:
        config = config.changed(changes)
        plan = plan_command(config.stages, "build", lambda stage: artifact in stage.gives)
        results = self._run_plan(config, self.record.config_command, plan, is_trial=True)
        outputs: list[Any] = [result for result in results if isinstance(result, OutputFiles)]
        return {name: output.files[name].size for output in outputs for name in output.graphs or output.files}

    def _describe(self, files: list[InputFile]) -> dict[str, FileRecord]:
        self.described |= {file: file.described() for file in files if file not in self.described}
        return {file.key: self.described[file] for file in files}

    def _run_plan(self, config: Config, command: str, plan: Plan, is_trial: bool = False) -> list[Any]:
        record, keys = self.record, Keys(plan)
        record.used_sample = check_sample_use(keys.all_inputs(), config.run.data_dir)
        record.config = config.values_for([step.stage for step in plan.steps])
        record.config_command = command
        self.keys += [keys[goal] for goal in plan.goals if not is_trial]
        used = [keys[step] for step in plan.steps]
        cache = self.until_done.enter_context(open_cache(config.run.cache_dir, used))
        with ExitStack() as until_done, ThreadPoolExecutor(1) as background:
            runner = Runner(plan, keys, cache, self.destination, until_done, needs_files=not is_trial)
            inputs = background.submit(self._describe, keys.all_inputs())
            results = [each for goal in plan.goals if not goal.runs_last for each in runner.results_of(goal)]
            last_steps = {goal: runner.arguments_of(goal) for goal in plan.goals if goal.runs_last}
            runner.finish_writes()
            record.inputs |= inputs.result()
            record.add_stages(runner.records())
        preview = partial(preview_command, config, default_out=self.destination.out)
        from_engine = {"record": record, "preview": preview, "trial": partial(self._trial, config)}
        for step, arguments in last_steps.items():
            wanted = {name: value for name, value in from_engine.items() if name in step.stage.needs()}
            result = step.stage.run(**arguments, **wanted)
            results += result if len(step.stage.gives) > 1 else [result]
        return results
