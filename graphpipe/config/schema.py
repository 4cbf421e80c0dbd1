"""The config's schema: the engine's own keys, and those that the registered stages declare."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import NoneType
from typing import Any, TypeVar

from pydantic import ByteSize, ValidationError
from pydantic.fields import FieldInfo

from graphpipe.engine.registry import registered_stages
from graphpipe.engine.stage import FilePath, Options, Stage, setting, types_of
from graphpipe.errors import ConfigError, did_you_mean

Model = TypeVar("Model", bound=Options)
# Among the settings, this lists the keys whose values may hold environment variables.
FROM_ENVIRONMENT = "<from the environment>"


class RunOptions(Options):
    """Keys that say where and how to run. None of them changes the graph."""

    out: FilePath | None = setting("out", None, "The folder for the result. Default: a new one in outputs/.")
    cache_dir: FilePath = setting(
        "cache_dir", Path("outputs/cache"), "The folder for cached results.", validate_default=True
    )
    cache_max_size: ByteSize | None = setting(
        "cache_max_size",
        None,
        "The cache's limit, such as 5GB. Default: 20GB, or half of the space that the disk has for it.",
    )
    cache_max_days: float | None = setting(
        "cache_max_days", None, "Results unused for this many days leave the cache. Default: no limit.", ge=0
    )
    data_dir: FilePath | None = setting(
        "data_dir", None, "The folder that the presets read, in icefall's layout. Default: the sample."
    )
    threads: int | None = setting(
        "threads", None, "How many threads to use. Default: one a core, up to 16.", ge=1
    )


@dataclass(frozen=True)
class Config:
    given: dict[str, Any]  # by dotted key
    run: RunOptions
    stages: list[Stage]
    from_environment: Sequence[str] = ()

    def changed(self, changes: Mapping[str, Any]) -> "Config":
        return validate_config(self.given | dict(changes) | {FROM_ENVIRONMENT: self.from_environment})

    def values_for(self, planned: Sequence[Stage]) -> dict[str, Any]:
        """All that was given, and the defaults of the planned stages: later releases may have others."""
        values = self.run.model_dump(mode="json", by_alias=True, include={"data_dir"})
        for stage in self.stages:
            is_planned = any(stage is other for other in planned)
            if is_planned or stage.model_fields_set:
                values |= stage.model_dump(mode="json", by_alias=True, exclude_unset=not is_planned)
        unused = set(self.from_environment) - self._keys_read_by(planned)
        return {key: value for key, value in sorted(values.items()) if key not in unused}

    def _keys_read_by(self, stages: Sequence[Stage]) -> set[str]:
        keys = {key for stage in stages for key in stage.fields_by_key()}
        paths = [path for stage in stages if stage.applies() for _, path in stage.input_files()]
        folders = {folder for path in paths for folder in path.parents}
        return keys | {"data_dir"} if self.run.data_dir in folders else keys


@cache
def known_keys() -> dict[str, FieldInfo]:
    models: list[type[Options]] = [RunOptions, *registered_stages()]
    return {key: field for model in models for key, field in model.fields_by_key().items()}


def takes_text(key: str) -> bool:
    """Whether the key's value is a path or a name, even if it looks like a number or a list."""
    field = known_keys().get(key)
    return field is not None and all(kind in (str, Path, NoneType) for kind in types_of(field))


def check_key(key: str) -> None:
    """Refuse a key that no value could make right. A section passes, and so does a part of a mapping."""
    known = [*known_keys(), "hydra"]
    if not any(f"{key}.".startswith(f"{other}.") or other.startswith(f"{key}.") for other in known):
        raise _unknown_key(key)


def takes_arguments(command: str) -> bool:
    return any(
        command in stage.commands and "arguments" in stage.fields_by_key() for stage in registered_stages()
    )


def resembles_key(key: str) -> bool:
    return key.partition(".")[0] in {"hydra", *_sections()} or bool(_nearest(key))


def validate_config(settings: Mapping[str, Any]) -> Config:
    settings = dict(settings)
    from_environment = settings.pop(FROM_ENVIRONMENT, ())
    given = dict(_flatten(settings))
    run = _validate(RunOptions, given)
    return Config(given, run, [_validate(stage, given) for stage in registered_stages()], from_environment)


def _flatten(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Dotted keys and their values. A null value stands for the default."""
    for name, value in settings.items():
        key = f"{prefix}{name}"
        members = [other for other in known_keys() if other.startswith(f"{key}.")]
        if key in known_keys():
            if value is not None:
                yield key, value
        elif isinstance(value, Mapping) and (members or value):
            yield from _flatten(value, f"{key}.")
        elif not members:
            raise _unknown_key(key)
        elif value is not None:
            raise ConfigError(
                f"{key} is a section of keys, and cannot be {value}.",
                f"Set {', '.join(members)}. In YAML, a preset goes in the defaults list: `- /{key}: NAME`.",
            )


def _sections() -> set[str]:
    return {key.partition(".")[0] for key in known_keys()}


def _nearest(key: str) -> str:
    misplaced = [other for other in known_keys() if other.rpartition(".")[2] == key.rpartition(".")[2]]
    return did_you_mean(key, misplaced) or did_you_mean(key, {*known_keys(), *_sections()})


def _unknown_key(key: str) -> ConfigError:
    remedy = "`graphpipe --help` lists the keys. If this is text and not a key, put it last, after --."
    return ConfigError(f"Unknown key {key}.", _nearest(key) or remedy)


def _validate(model: type[Model], given: dict[str, Any]) -> Model:
    fields = model.fields_by_key()
    try:
        return model.model_validate({key: given[key] for key in fields if key in given})
    except ValidationError as error:
        # Of a union's branches, the one that got deepest is the one that the user meant.
        fault = max(error.errors(), key=lambda fault: (len(fault["loc"]), fault["type"] == "extra_forbidden"))
        key = ".".join(map(str, fault["loc"]))
        field = fields.get(str(fault["loc"][0])) if fault["loc"] else None
        remedy = (field and field.description) or ""
        if fault["type"] == "extra_forbidden":
            raise ConfigError(f"Unknown key {key}.", remedy) from error
        if isinstance(fault["input"], str) and "," in fault["input"]:
            remedy = "To run one job for each of these values, add -m."
        cause = fault["msg"].removeprefix("Value error, ").rstrip(".")
        value = "" if fault["type"] == "missing" else f"={fault['input']}"
        raise ConfigError(f"{key}{value}: {cause}." if key else f"{cause}.", remedy) from error
