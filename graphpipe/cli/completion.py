"""Shell completion. Hydra's scripts install it, and the answers come from our schema."""

import glob
import os
from pathlib import Path

from hydra._internal.hydra import Hydra

from graphpipe.config.compose import Composer, config_errors
from graphpipe.config.reference import described_keys
from graphpipe.config.source import ConfigSource

from .arguments import Request, flag_parser
from .cache import ACTIONS
from .help import commands, presets


def complete(request: Request) -> None:
    if any(setting.startswith("query=") for setting in request.settings):
        line = os.environ.get("COMP_LINE", "")
        print(*completions(line[: int(os.environ.get("COMP_POINT") or len(line))]), sep="\n")
        return
    with config_errors():
        Hydra("graphpipe", Composer(request.source).loader).shell_completion(None, request.settings)


def completions(line: str) -> list[str]:
    """What the last word of the line could become."""
    *before, word = line.split(" ")
    name, equals, value = word.partition("=")
    groups = presets(ConfigSource())
    keys = {key.name: key for key in described_keys()}
    plus, name = "+" * name.count("+"), name.lstrip("+")
    if equals:
        # In a sweep, the last of the values is the one being typed.
        done, comma, value = value.rpartition(",")
        values = groups.get(name) or (name in keys and keys[name].choices) or _paths(value)
        options = [f"{plus}{name}={done}{comma}{option}" for option in values]
    elif word.startswith("-"):
        options = [flag for action in flag_parser()._actions for flag in action.option_strings]
    elif "cache" in before and not set(before) & set(ACTIONS):
        options = list(ACTIONS)
    else:
        options = [f"{plus}{key}=" for key in keys] + [f"{plus or '+'}{group}=" for group in groups]
        options += [] if set(before) & set(commands()) else commands()
    return sorted({option for option in options if option.startswith(word)})


def _paths(start: str) -> list[str]:
    return [path + "/" * Path(path).is_dir() for path in glob.glob(glob.escape(start) + "*")]  # noqa: PTH207
