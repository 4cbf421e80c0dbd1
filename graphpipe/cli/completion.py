"""Shell completion. Hydra's scripts install it, and the answers come from our schema."""

import glob
import os
import re

from graphpipe.config.compose import config_errors
from graphpipe.config.loader import Loader
from graphpipe.config.reference import described_keys
from graphpipe.config.source import ConfigSource
from graphpipe.engine.stage import absolute_path

from .arguments import Request, flag_parser
from .cache import ACTIONS
from .help import commands, presets

_LAUNCHER = "hydra/launcher"
_BEFORE_A_FOLDER = ("rerun", "-cd", "--config-dir", "-cp", "--config-path")


def complete(request: Request) -> None:
    if any(setting.startswith("query=") for setting in request.settings):
        line = os.environ.get("COMP_LINE", "")
        print(*completions(line[: int(os.environ.get("COMP_POINT") or len(line))]), sep="\n")
        return
    with config_errors():
        Loader(request.source).app().shell_completion(None, request.settings)


def completions(line: str) -> list[str]:
    """What the last word of the line could become."""
    *before, word = line.split(" ")
    name, equals, value = word.partition("=")
    groups = presets(ConfigSource())
    launchers = Loader(ConfigSource()).get_group_options(_LAUNCHER)
    keys = {key.name: key for key in described_keys()}
    plus, name = "+" * name.count("+"), name.lstrip("+")
    if equals:
        # In a sweep, the last of the values is the one being typed.
        done, comma, value = value.rpartition(",")
        named = groups | {_LAUNCHER: launchers}
        values = named.get(name) or (name in keys and keys[name].choices) or _paths(value)
        options = [f"{plus}{name}={done}{comma}{option}" for option in values]
    elif word.startswith("-"):
        options = [flag for action in flag_parser()._actions for flag in action.option_strings]
    elif before and before[-1] in _BEFORE_A_FOLDER:
        options = []  # the shell then completes a path by itself
    elif "cache" in before and not set(before) & set(ACTIONS):
        options = list(ACTIONS)
    else:
        options = [f"{plus}{key}=" for key in [*keys, _LAUNCHER]]
        options += [f"{plus or '+'}{group}=" for group in groups]
        options += [] if set(before) & set(commands()) else commands()
    return sorted({option for option in options if option.startswith(word)})


def _paths(start: str) -> list[str]:
    """Only plain ones: Hydra's script hands them to `compgen -W`, which splits and expands them."""
    folder, slash, name = start.rpartition("/")
    found = absolute_path(folder + slash or ".").glob(glob.escape(name) + "*")
    paths = [
        folder + slash + path.name + "/" * path.is_dir() for path in found if name or path.name[0] != "."
    ]
    return [path for path in paths if re.fullmatch(r"[\w@%+=:,./~-]+", path)]
