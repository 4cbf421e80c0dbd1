"""Finds the installed stages."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from pkgutil import iter_modules
from types import ModuleType
from typing import Any

from graphpipe.errors import ConfigError, GraphpipeError, did_you_mean

from .stage import Stage
from .system import lacks_memory

ENTRY_POINT_GROUP = "graphpipe.stages"


@cache
def registered_stages() -> tuple[type[Stage], ...]:
    """Every stage class, by name. An entry point names a class, a tuple of them, a module or a package."""
    stages: dict[str, type[Stage]] = {}
    for entry_point in entry_points(group=ENTRY_POINT_GROUP):
        try:
            loaded = list(_stages_in(entry_point.load()))
        except (ImportError, AttributeError) as error:
            if lacks_memory(error):
                raise
            raise GraphpipeError(
                f"The stage plugin {entry_point.value} cannot be loaded: {error}.",
                "Reinstall or remove the package that holds it.",
            ) from error
        for stage in loaded:
            if stages.setdefault(stage.name, stage) is not stage:
                raise GraphpipeError(
                    f"{stage.__module__} and {stages[stage.name].__module__} both name a stage {stage.name}.",
                    "Rename one, or remove its package.",
                )
    return tuple(stage for _, stage in sorted(stages.items()))


def _stages_in(loaded: Any) -> Iterator[type[Stage]]:
    if not isinstance(loaded, ModuleType):
        yield from loaded if isinstance(loaded, tuple) else (loaded,)
        return
    for value in vars(loaded).values():
        # A class without a name of its own is a base for stages.
        if isinstance(value, type) and issubclass(value, Stage) and "name" in vars(value):
            yield value
    for module in iter_modules(getattr(loaded, "__path__", ()), f"{loaded.__name__}."):
        yield from _stages_in(import_module(module.name))


def registered_commands() -> list[str]:
    return sorted({command for stage in registered_stages() for command in stage.commands})


def check_command(command: str) -> None:
    if command not in (known := registered_commands()):
        raise ConfigError(
            f"Unknown command {command}.",
            did_you_mean(command, [*known, "cache", "rerun"])
            or "Keys are set as key=value, with no space around the =. `graphpipe --help` lists commands.",
        )
