"""A Recognizer's folder. docs/recognizer.md describes the format, which later releases must go on reading.

GRAPH_FILE holds arrays, and after them JSON that describes a SearchGraph by the names of its fields. The
classes come from the annotations of the code, never from the file.
"""

import dataclasses
import json
import mmap
from collections.abc import Sequence
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, BinaryIO, get_args, get_origin, get_type_hints

import numpy as np
import xxhash
from numpy.lib.format import dtype_to_descr

from graphpipe.errors import InputError
from graphpipe.types.arrays import dtype_of_description

from .graph import SearchGraph

FORMAT_VERSION = 1
INDEX_FILE, GRAPH_FILE = "recognizer.json", "recognizer.bin"
_ALIGNMENT = 64
_REBUILD = "Copy the folder again, or build it anew with target=python."


class StoredGraph:
    """The bytes of a folder's two files."""

    def __init__(self, graph: SearchGraph) -> None:
        self._blocks: list[Any] = []
        self.size = 0
        description = json.dumps(self._described(graph), ensure_ascii=False, separators=(",", ":"))
        self._description_offset = self._add(description.encode())

    def write_graph(self, file: BinaryIO) -> None:
        for block in self._blocks:
            file.write(block)

    def index_text(self) -> str:
        checksum = xxhash.xxh3_128()
        for block in self._blocks:
            checksum.update(block)
        index = {"format_version": FORMAT_VERSION, "size": self.size, "xxh3_128": checksum.hexdigest()}
        return json.dumps(index | {"description_offset": self._description_offset}, indent=2) + "\n"

    def _add(self, content: Any) -> int:
        offset = self.size + -self.size % _ALIGNMENT
        self._blocks += [bytes(offset - self.size), content]
        self.size = offset + len(content)
        return offset

    def _described(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            offset = self._add(np.ascontiguousarray(value).view(np.uint8).data)
            return {"offset": offset, "count": len(value), "dtype": dtype_to_descr(value.dtype)}
        if isinstance(value, bytes):
            return self._described(np.frombuffer(value, np.uint8))
        if names := _field_names(value):
            return {name: self._described(getattr(value, name)) for name in names}
        if isinstance(value, list | tuple) and value and not isinstance(value[0], str):
            return list(map(self._described, value))
        return value.item() if isinstance(value, np.generic) else value


def _field_names(value: Any) -> Sequence[str]:
    if dataclasses.is_dataclass(value):
        return [field.name for field in dataclasses.fields(value)]
    return getattr(value, "_fields", ())


def read_graph(folder: Path) -> SearchGraph:
    """The arrays are mapped. Every byte is checked first, because the search trusts them."""
    index = _read_index(folder)
    try:
        with (folder / GRAPH_FILE).open("rb") as file:
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        if (len(content), xxhash.xxh3_128_hexdigest(content)) != (index["size"], index["xxh3_128"]):
            raise ValueError(f"it does not have the checksum in {INDEX_FILE}")
        return _built(SearchGraph, json.loads(content[index["description_offset"] :]), content)
    except (OSError, ValueError, KeyError, TypeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(folder / GRAPH_FILE, None, f"this graph is damaged: {reason}.", _REBUILD) from error


def _read_index(folder: Path) -> dict[str, Any]:
    path = folder / INDEX_FILE
    if not path.is_file():
        cause = f"there is no {INDEX_FILE} here." if folder.is_dir() else "there is no such folder."
        raise InputError(folder, None, cause, "Give the folder `out` of a build with target=python.")
    try:
        index = json.loads(path.read_bytes())
        version = index["format_version"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(path, None, f"this file is damaged: {error}.", _REBUILD) from error
    if version != FORMAT_VERSION:
        cause = f"the format has version {version}, and this release reads {FORMAT_VERSION}."
        raise InputError(path, None, cause, "Upgrade graphpipe, or build the graph anew with this release.")
    return index


def _built(kind: Any, description: Any, content: mmap.mmap) -> Any:
    if get_origin(kind) is UnionType:
        options = [option for option in get_args(kind) if option is not NoneType]
        fields = set(description) if isinstance(description, dict) else set()
        kind = next((option for option in options if fields.issubset(_field_names(option))), options[0])
    if isinstance(description, list):
        is_nested = description and isinstance(description[0], dict)
        return (
            tuple(_built(get_args(kind)[0], item, content) for item in description)
            if is_nested
            else tuple(description)
        )
    if not isinstance(description, dict) or get_origin(kind) is dict:
        return description
    if _field_names(kind):
        kinds = get_type_hints(kind)
        return kind(**{name: _built(kinds[name], field, content) for name, field in description.items()})
    dtype = dtype_of_description(description["dtype"])
    array = np.frombuffer(content, dtype, description["count"], description["offset"])
    return array.tobytes() if kind is bytes else array
