"""What a stage plugin is made of."""

import inspect
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import UnionType
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Union, get_args, get_origin

from pydantic import Field
from pydantic.fields import FieldInfo

from graphpipe.types.options import FilePath as FilePath
from graphpipe.types.options import OneOf
from graphpipe.types.options import Options as Options
from graphpipe.types.options import absolute_path as absolute_path

# The commands that write a graph to `out`.
BUILD_COMMANDS = ("build", "decode")


def setting(key: str, default: Any, description: str, **constraints: Any) -> Any:
    """A parameter that users set under the dotted config `key`.

    Where several stages read one key, declare it once: `Key = Annotated[type, setting(...)]`.
    """
    return Field(default, alias=key, description=description, **constraints)


Arguments = Annotated[tuple[str, ...], setting("arguments", (), "The words that follow a sub-command.")]


class Stage(Options):
    """One step of the pipeline. Its fields are its parameters, each declared with `setting`.

    The arguments of `run` name the artifacts that it needs; one with a default is optional. `run` returns
    what `gives` names, as a tuple if that is several. It must be a pure function of the parameters, the
    files that they name and its arguments, and must leave its arguments unchanged.

    A stage that needs and gives the same artifact refines it, and other stages see the refined one.
    """

    name: ClassVar[str]
    gives: ClassVar[tuple[str, ...]]
    # Refiners of one artifact run from the lowest rank to the highest.
    rank: ClassVar[int] = 0
    # The commands that want this stage's own result. Otherwise it runs only when another needs it.
    commands: ClassVar[tuple[str, ...]] = ()
    # False for a result that is cheaper to make again than to keep, or that is made as it is read.
    stored: ClassVar[bool] = True

    if TYPE_CHECKING:
        run: ClassVar[Any]
    else:

        @abstractmethod
        def run(self): ...

    def applies(self) -> bool:
        """Whether its own keys ask for this stage."""
        return True

    def applies_in(self, pipeline: "Pipeline") -> bool:
        """A further condition on a stage that `applies`, for one that depends on the others."""
        return True

    def check_keys(self, pipeline: "Pipeline") -> None:
        """Raise ConfigError for keys that do not fit. It is called on planned stages, before any runs."""

    def cache_parameters(self) -> dict[str, Any]:
        """What the cache knows of the parameters, by config key. Leave out only what `run` does not read."""
        return self.model_dump(by_alias=True)

    def input_files(self) -> Iterator[tuple[str, Path]]:
        """The config key and path of each file or folder that `run` reads: by default, every Path given."""
        for key, value in self.cache_parameters().items():
            yield from _paths_in(key, value)

    @classmethod
    @cache
    def needs(cls) -> dict[str, bool]:
        """The artifacts that `run` takes, and whether each is required."""
        _, *arguments = inspect.signature(cls.run).parameters.values()
        return {argument.name: argument.default is argument.empty for argument in arguments}


@dataclass(frozen=True)
class Pipeline:
    """The command, and the stages that apply. The command may not need them all."""

    command: str
    stages: Sequence[Stage]

    def sources(self, artifact: str) -> list[Stage]:
        """The stages that make the artifact. A plan can use it only if there is exactly one."""
        return [stage for stage in self.stages if artifact in stage.gives and artifact not in stage.needs()]

    def refiners(self, artifact: str) -> list[Stage]:
        """The stages that change the artifact, in the order in which they run."""
        refiners = [stage for stage in self.stages if artifact in stage.gives and artifact in stage.needs()]
        return sorted(refiners, key=turn_of)


def turn_of(refiner: Stage) -> tuple[int, str]:
    """The name only settles a tie, so that a plan is the same whatever the order of installation."""
    return refiner.rank, refiner.name


def types_of(field: FieldInfo) -> list[Any]:
    """The types that a parameter may have, without their annotations."""
    for rule in field.metadata:
        if isinstance(rule, OneOf):
            return [Literal[tuple(rule.names())]]
    return _alternatives(field.annotation)


def _alternatives(annotation: Any) -> list[Any]:
    if get_origin(annotation) is Annotated:
        return _alternatives(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return [kind for member in get_args(annotation) for kind in _alternatives(member)]
    return [annotation]


def _paths_in(key: str, value: Any) -> Iterator[tuple[str, Path]]:
    if isinstance(value, Path):
        yield key, value
    elif isinstance(value, dict | list | tuple):
        for name, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _paths_in(f"{key}.{name}", item)
