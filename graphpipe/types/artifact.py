"""The classes that the cache may rebuild. Reading a cache entry can create no other."""

from typing import TypeVar

Class = TypeVar("Class", bound=type)

ARTIFACT_CLASSES: dict[str, type] = {}


def artifact_name(cls: type) -> str:
    return f"{cls.__module__}.{cls.__qualname__}"


def artifact(cls: Class) -> Class:
    """Let stages give this dataclass or NamedTuple.

    Its fields may hold arrays, bytes, JSON scalars, other artifacts, and lists, tuples and dicts of these.
    """
    ARTIFACT_CLASSES[artifact_name(cls)] = cls
    return cls
