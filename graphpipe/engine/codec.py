"""Turns artifacts into JSON plus raw files, and back. Nothing is pickled, so an entry cannot run code."""

import dataclasses
import importlib
import mmap
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from numpy.lib.format import dtype_to_descr

from graphpipe.types.arrays import dtype_of_description
from graphpipe.types.artifact import ARTIFACT_CLASSES, artifact_name

from .inputs import file_digest
from .results import NewFile, StoredFile
from .writing import write_behind, write_file

_SCALARS = frozenset({str, int, float, bool, type(None)})


class DamagedEntry(Exception):
    """A cache entry is not as it was written."""


class Encoder:
    """Writes the arrays and files inside values to a folder, and describes the rest as JSON."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.count = 0
        # By id, so that one that occurs twice is written once. Holding each keeps its id from being reused.
        self._arrays: dict[int, tuple[Any, dict[str, Any]]] = {}

    def encode(self, value: Any) -> Any:
        if type(value) in _SCALARS:
            return value
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, np.ndarray):
            if id(value) not in self._arrays:
                raw = np.ascontiguousarray(value).reshape(-1).view(np.uint8).data
                self._arrays[id(value)] = value, self._write_bytes(raw)
            content = self._arrays[id(value)][1]
            return {"array": content, "dtype": dtype_to_descr(value.dtype), "shape": value.shape}
        if isinstance(value, bytes):
            return {"bytes": self._write_bytes(value)}
        if isinstance(value, NewFile):
            return {"file": self._write_file(value)}
        if artifact_name(type(value)) in ARTIFACT_CLASSES:
            names = getattr(value, "_fields", None) or [field.name for field in dataclasses.fields(value)]
            fields = {name: self.encode(getattr(value, name)) for name in names}
            return {"class": artifact_name(type(value)), "fields": fields}
        if type(value) is dict:
            return {"keys": self.encode(list(value)), "values": self.encode(list(value.values()))}
        if type(value) in (list, tuple):
            # Word lists are long, and need no visit to each item.
            flat = _SCALARS.issuperset(map(type, value))
            items = value if flat else [self.encode(item) for item in value]
            return {"items": items, "tuple": type(value) is tuple, "flat": flat}
        raise TypeError(f"A stage gave a {type(value).__name__}: mark the class with @artifact.")

    def _next_path(self) -> Path:
        self.count += 1
        return self.folder / f"{self.count}.bin"

    def _write_bytes(self, content: bytes | memoryview) -> dict[str, Any]:
        path = self._next_path()
        with write_behind(path) as write:
            write(memoryview(content))
        return {"name": path.name, "xxh3": xxhash.xxh3_128_hexdigest(content)}

    def _write_file(self, file: NewFile) -> dict[str, Any]:
        path = self._next_path()
        return {"name": path.name, **write_file(file, path)._asdict()}


class Decoder:
    """The reverse of Encoder. Arrays are mapped, and with `verify` all bytes are checked first."""

    def __init__(self, folder: Path, verify: bool = True) -> None:
        self.folder = folder
        self.verify = verify

    def decode(self, tree: Any) -> Any:
        match tree:
            case {"array": content, "dtype": description, "shape": shape}:
                return np.frombuffer(self._map(content), dtype_of_description(description)).reshape(shape)
            case {"bytes": content}:
                return bytes(self._map(content))
            case {"file": content}:
                path = self.folder / content["name"]
                if self.verify:
                    self._check_file(content)
                return StoredFile(path, content["size"], content["sha256"], content["xxh3"])
            case {"class": name, "fields": fields}:
                return _artifact_class(name)(**{key: self.decode(item) for key, item in fields.items()})
            case {"keys": keys, "values": values}:
                return dict(zip(self.decode(keys), self.decode(values), strict=True))
            case {"items": items, "tuple": is_tuple, "flat": flat}:
                return (tuple if is_tuple else list)(items if flat else map(self.decode, items))
        return tree

    def check(self, tree: Any) -> None:
        """Compare every file with its checksum, without building the values."""
        match tree:
            case {"array": content} | {"bytes": content} | {"file": content}:
                self._check_file(content)
            case {"fields": fields}:
                self.check(list(fields.values()))
            case {"keys": keys, "values": values}:
                self.check([keys, values])
            case {"items": items, "flat": False} | [*items]:
                for item in items:
                    self.check(item)

    def _check_file(self, content: dict[str, str]) -> None:
        if file_digest(self.folder / content["name"]) != content["xxh3"]:
            raise DamagedEntry

    def _map(self, content: dict[str, str]) -> mmap.mmap | bytearray:
        path = self.folder / content["name"]
        with path.open("rb") as file:
            # Copy-on-write: Numba would compile every kernel a second time for read-only arrays.
            mapped = (
                mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY) if path.stat().st_size else bytearray()
            )
        if self.verify and xxhash.xxh3_128_hexdigest(mapped) != content["xxh3"]:
            raise DamagedEntry
        return mapped


def _artifact_class(name: str) -> type:
    # Stages import their heavy modules late, so a class of ours may not be registered yet.
    if name not in ARTIFACT_CLASSES and name.startswith("graphpipe."):
        with suppress(ImportError):
            importlib.import_module(name.rpartition(".")[0])
    if name not in ARTIFACT_CLASSES:
        raise DamagedEntry
    return ARTIFACT_CLASSES[name]


def holds_files(value: Any) -> bool:
    """Whether a NewFile is in the value, which can then be used only after it has been stored."""
    if dataclasses.is_dataclass(value) and not isinstance(value, NewFile):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return any(map(holds_files, value.values())) if isinstance(value, dict) else isinstance(value, NewFile)
