"""The config's schema: the engine's own keys, and those that the registered stages declare."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

from pydantic import ValidationError
from pydantic.fields import FieldInfo

from graphpipe.engine.registry import registered_stages
from graphpipe.engine.stage import FilePath, Options, Stage, setting
from graphpipe.errors import ConfigError, did_you_mean

Model = TypeVar("Model", bound=Options)


class RunOptions(Options):
    """Keys that say where and how to run. None of them changes the graph."""

    out: FilePath | None = setting("out", None, "The folder for the result. Default: a new one in outputs/.")
    cache_dir: FilePath = setting(
        "cache_dir", Path("outputs/cache"), "The folder for cached results.", validate_default=True
    )
    data_dir: FilePath | None = setting(
        "data_dir", None, "The folder that the presets read, in icefall's layout. Default: the sample."
    )
    threads: int | None = setting("threads", None, "How many threads to use. Default: one a core.", ge=1)


@dataclass(frozen=True)
class Config:
    given: dict[str, Any]  # by dotted key
    run: RunOptions
    stages: list[Stage]

    def changed(self, changes: Mapping[str, Any]) -> "Config":
        return validate_config(self.given | dict(changes))

    def values_for(self, planned: Sequence[Stage]) -> dict[str, Any]:
        """All that was given, and the defaults of the planned stages: later releases may have others."""
        values = self.run.model_dump(mode="json", by_alias=True, include={"data_dir"})
        for stage in self.stages:
            dumped = stage.model_dump(mode="json", by_alias=True)
            values |= {key: value for key, value in dumped.items() if key in self.given or stage in planned}
        return dict(sorted(values.items()))


def known_keys() -> dict[str, FieldInfo]:
    models: list[type[Options]] = [RunOptions, *registered_stages()]
    return {key: field for model in models for key, field in _fields_by_key(model).items()}


def takes_text(key: str) -> bool:
    """Whether the key's value is a path or a name, even if it looks like a number or a list."""
    field = known_keys().get(key)
    return field is not None and _is_text(field.annotation)


def _is_text(annotation: Any) -> bool:
    if get_origin(annotation) is Annotated:
        return _is_text(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return all(map(_is_text, get_args(annotation)))
    return annotation in (str, Path, NoneType)


def validate_config(settings: Mapping[str, Any]) -> Config:
    given = dict(_flatten(settings, "", known_keys()))
    return Config(
        given, _validate(RunOptions, given), [_validate(stage, given) for stage in registered_stages()]
    )


def _fields_by_key(model: type[Options]) -> dict[str, FieldInfo]:
    return {field.alias or name: field for name, field in model.model_fields.items()}


def _flatten(
    settings: Mapping[str, Any], prefix: str, known: Mapping[str, object]
) -> Iterator[tuple[str, Any]]:
    """Dotted keys and their values. A null value stands for the default."""
    for name, value in settings.items():
        key = f"{prefix}{name}"
        members = [other for other in known if other.startswith(f"{key}.")]
        if key in known:
            if value is not None:
                yield key, value
        elif isinstance(value, Mapping) and (members or value):
            yield from _flatten(value, f"{key}.", known)
        elif not members:
            raise ConfigError(f"Unknown key {key}.", _suggestion(key, known))
        elif value is not None:
            raise ConfigError(
                f"{key} is a group of keys, and cannot be {value}.", f"Set {', '.join(members)}."
            )


def _suggestion(key: str, known: Mapping[str, object]) -> str:
    misplaced = [other for other in known if other.rpartition(".")[2] == key.rpartition(".")[2]]
    groups = {other.partition(".")[0] for other in known}
    near = did_you_mean(key, misplaced) or did_you_mean(key, {*known, *groups})
    return near or "`graphpipe --help` lists the keys."


def _validate(model: type[Model], given: dict[str, Any]) -> Model:
    fields = _fields_by_key(model)
    try:
        return model.model_validate({key: given[key] for key in fields if key in given})
    except ValidationError as error:
        # Of a union's branches, the one that got deepest is the one that the user meant.
        fault = max(error.errors(), key=lambda fault: len(fault["loc"]))
        key = ".".join(map(str, fault["loc"]))
        if fault["type"] == "extra_forbidden":
            raise ConfigError(f"Unknown key {key}.", "`graphpipe --help` lists the keys.") from error
        field = fields.get(str(fault["loc"][0])) if fault["loc"] else None
        remedy = (field and field.description) or ""
        raise ConfigError(f"{key}={fault['input']}: {fault['msg']}.", remedy) from error
