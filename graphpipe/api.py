"""The Python interface: all that the command does.

Settings are words as on the command line, or mappings of nested or dotted keys. Later ones win. `config`
names a YAML file of your own, or a folder of presets. `trust_config` lets those files run code.
Whatever a user can put right raises GraphpipeError.
"""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hydra.types import RunMode

from graphpipe.config.compose import as_running, config_errors, settings_of
from graphpipe.config.loader import Loader
from graphpipe.config.overrides import Setting, sweep_word
from graphpipe.config.saved import without_interpolation
from graphpipe.config.schema import RunOptions, validate_config
from graphpipe.config.source import ConfigPath, ConfigSource
from graphpipe.engine import upkeep
from graphpipe.engine.execute import execute, preview_command
from graphpipe.engine.preview import StepPreview
from graphpipe.engine.record import RunRecord
from graphpipe.engine.registry import check_command
from graphpipe.engine.stage import absolute_path
from graphpipe.engine.system import system_errors
from graphpipe.engine.upkeep import CacheEntry
from graphpipe.errors import ConfigError
from graphpipe.garbage import rare_collections

if TYPE_CHECKING:
    from graphpipe.sweeps.sweep import SweepResult


class ConfigIsSweep(ConfigError):
    """The config sets `hydra.mode: MULTIRUN`."""


def build(*settings: Setting, config: ConfigPath = None, trust_config: bool = False) -> RunRecord:
    """Build a graph: `build("+lang=bpe500", {"lm.arpa": path, "out": folder})`."""
    return run("build", *settings, config=config, trust_config=trust_config)


@rare_collections()
def run(
    command: str,
    *settings: Setting,
    config: ConfigPath = None,
    arguments: Sequence[str] = (),
    trust_config: bool = False,
) -> RunRecord:
    """Run a command, such as "check" or "decode". `arguments` are the words that would follow it."""
    check_command(command)
    source = ConfigSource.of(config, trust_config)
    earlier = source.saved_by()
    composed, default_out = _composed(source, settings, arguments)
    record = execute(composed, command, default_out)
    if earlier:
        record.changed_inputs = earlier.changed_inputs(record.inputs)
    return record


def rerun(
    folder: str | PathLike[str], *settings: Setting, config: ConfigPath = None, trust_config: bool = False
) -> RunRecord:
    """Repeat the run whose `out` was this folder. The record's `changed_inputs` says what differs since."""
    command, source = ConfigSource.of(config, trust_config).on_top_of(folder)
    return run(command, *settings, config=source)


def dry_run(
    *settings: Setting,
    command: str = "build",
    config: ConfigPath = None,
    arguments: Sequence[str] = (),
    trust_config: bool = False,
) -> list[StepPreview]:
    """What the command would compute, and why. Nothing is written."""
    check_command(command)
    composed, default_out = _composed(ConfigSource.of(config, trust_config), settings, arguments)
    return preview_command(validate_config(composed), command, default_out)


@rare_collections()
def sweep(
    *settings: Setting,
    over: Mapping[str, Iterable[object]] | None = None,
    command: str = "build",
    config: ConfigPath = None,
    arguments: Sequence[str] = (),
    dry_run: bool = False,
    trust_config: bool = False,
) -> "SweepResult":
    """Run every combination of the values in `over`, and of those in words such as "lm.scale=0.5,1".

    A job that fails raises nothing: its `error` says why.
    """
    from graphpipe.sweeps.sweep import run_sweep

    check_command(command)
    swept = [sweep_word(key, values) for key, values in (over or {}).items()]
    source = ConfigSource.of(config, trust_config)
    earlier = source.saved_by()
    result = run_sweep(Loader(source), [*settings, *swept], command, arguments, dry_run)
    for job in result.jobs:
        if earlier and job.record:
            job.record.changed_inputs = earlier.changed_inputs(job.record.inputs)
    return result


def list_cache(*settings: Setting, config: ConfigPath = None, trust_config: bool = False) -> list[CacheEntry]:
    """The entries in `cache_dir`, the most recently used first."""
    with system_errors():
        return upkeep.list_entries(_run_options(ConfigSource.of(config, trust_config), settings).cache_dir)


def verify_cache(
    *settings: Setting, config: ConfigPath = None, trust_config: bool = False
) -> list[CacheEntry]:
    """The entries that do not match their checksums."""
    with system_errors():
        return upkeep.verify_entries(_run_options(ConfigSource.of(config, trust_config), settings).cache_dir)


def prune_cache(
    *settings: Setting, config: ConfigPath = None, trust_config: bool = False
) -> list[CacheEntry]:
    """Bring the cache within `cache_max_size` and `cache_max_days`. Returns the entries that went."""
    options = _run_options(ConfigSource.of(config, trust_config), settings)
    with system_errors():
        return upkeep.prune_entries(options.cache_dir, options.cache_max_size, options.cache_max_days)


def _run_options(source: ConfigSource, settings: Sequence[Setting]) -> RunOptions:
    return validate_config(settings_of(Loader(source).compose(settings))).run


def _composed(
    source: ConfigSource, settings: Sequence[Setting], arguments: Sequence[str]
) -> tuple[dict[str, Any], Path]:
    """The plain config, and the default `out`."""
    config = Loader(source).compose(settings)
    if config.hydra.mode == RunMode.MULTIRUN:
        raise ConfigIsSweep("This config describes a sweep.", "Call graphpipe.sweep with it.")
    with as_running(config), config_errors():
        default_out = absolute_path(config.hydra.run.dir)
        config.hydra.runtime.output_dir = without_interpolation(str(default_out))
        return settings_of(config, arguments), default_out
