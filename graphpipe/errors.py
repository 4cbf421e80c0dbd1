"""The errors that a user can act on. The command line prints them without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path


class GraphpipeError(Exception):
    """A cause, and what to do about it."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause}\n{self.remedy}".rstrip()


class ConfigError(GraphpipeError):
    """A key or a value of the config is wrong."""


class LimitError(GraphpipeError):
    """The job is past one of the stated limits."""


class OutputError(GraphpipeError):
    """The result cannot be put where it was asked for."""


class InputError(GraphpipeError):
    """A file is missing or malformed. `line` counts from 1, and is None for the file as a whole."""

    def __init__(self, path: Path, line: int | None, cause: str, remedy: str = "") -> None:
        super().__init__(cause, remedy)
        # Unpickling calls the class with `args`, as when a sweep's worker hands an error back.
        self.args = (path, line, cause, remedy)
        self.path = path
        self.line = line

    def __str__(self) -> str:
        place = self.path if self.line is None else f"{self.path}:{self.line}"
        return f"{place}: {super().__str__()}"


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence that suggests the nearest known name, or nothing if none is near."""
    by_lower_case = {each.lower(): each for each in known}
    nearest = get_close_matches(name.lower(), by_lower_case, n=1)
    return f"Did you mean {by_lower_case[nearest[0]]}?" if nearest else ""


class ScoresError(GraphpipeError, ValueError):
    """An array of scores does not fit the graph, or is not numbers."""
