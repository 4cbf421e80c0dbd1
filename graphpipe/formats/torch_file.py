"""PyTorch's `.pt` files, for a dict of tensors, without torch. Reading one cannot run its code."""

import io
import pickle
import struct
import zipfile
import zlib
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphpipe.errors import InputError
from graphpipe.types.arrays import Ints

ZIP_MAGIC = b"PK\3\4"
_FOLDER = "archive"
_REBUILD_TENSOR = ("torch._utils", "_rebuild_tensor_v2")
_ORDERED_DICT = ("collections", "OrderedDict")
_RAGGED_TENSOR = ("_k2.ragged", "RaggedTensor")
_STORAGE_TYPES = {"IntStorage": "<i4", "LongStorage": "<i8", "FloatStorage": "<f4", "DoubleStorage": "<f8"}


class Ragged(NamedTuple):
    """k2's ragged tensor: row i is `values[offsets[i]:offsets[i + 1]]`."""

    offsets: Ints
    values: Ints


class TorchWriter:
    """Stores int32 tensors one after the other, and last the dict that names them. It never seeks."""

    def __init__(self, file: BinaryIO) -> None:
        self._archive = zipfile.ZipFile(file, "w")
        self._count = 0

    def tensor(self, blocks: Iterable[Ints], columns: int | None = None) -> bytes:
        """Store the blocks as one tensor, and return the pickle that refers to it."""
        key, size = str(self._count), 0
        self._count += 1
        with self._open(f"data/{key}") as entry:
            for block in blocks:
                entry.write(np.ascontiguousarray(block, "<i4").reshape(-1).view(np.uint8).data)
                size += block.size
        shape, strides = ((size // columns, columns), (columns, 1)) if columns else ((size,), (1,))
        storage = _tuple(
            _text("storage"), _global("torch", "IntStorage"), _text(key), _text("cpu"), _int(size)
        )
        arguments = _tuple(
            storage + pickle.BINPERSID,
            _int(0),
            _tuple(*map(_int, shape)),
            _tuple(*map(_int, strides)),
            pickle.NEWFALSE,
            _global(*_ORDERED_DICT) + pickle.EMPTY_TUPLE + pickle.REDUCE,
        )
        return _global(*_REBUILD_TENSOR) + arguments + pickle.REDUCE

    def ragged(self, blocks: Iterable[Ragged]) -> bytes:
        """Store the blocks' rows as one ragged tensor."""
        values: list[Ints] = []

        def offsets() -> Iterator[Ints]:
            yield np.zeros(1, np.int32)
            size = 0
            for block in blocks:
                yield block.offsets[1:] + size
                values.append(block.values)
                size += len(block.values)

        state = _tuple(self.tensor(offsets()), _text("row_ids1"), self.tensor(values))
        return _global(*_RAGGED_TENSOR) + pickle.EMPTY_TUPLE + pickle.NEWOBJ + state + pickle.BUILD

    def finish(self, values: Mapping[str, bytes]) -> None:
        items = b"".join(_text(name) + value + pickle.SETITEM for name, value in values.items())
        contents = {
            "data.pkl": pickle.PROTO + b"\2" + pickle.EMPTY_DICT + items + pickle.STOP,
            "version": b"3\n",
        }
        for name, content in contents.items():
            with self._open(name) as entry:
                entry.write(content)

    def __enter__(self) -> "TorchWriter":
        return self

    def __exit__(self, *_: object) -> None:
        self._archive.close()

    def _open(self, name: str) -> IO[bytes]:
        # A bare ZipInfo has a fixed date, so that the same graph gives the same bytes.
        return self._archive.open(zipfile.ZipInfo(f"{_FOLDER}/{name}"), "w", force_zip64=True)


def _global(module: str, name: str) -> bytes:
    return pickle.GLOBAL + f"{module}\n{name}\n".encode()


def _text(text: str) -> bytes:
    return pickle.BINUNICODE + struct.pack("<I", len(text)) + text.encode("ascii")


def _int(value: int) -> bytes:
    return pickle.LONG1 + struct.pack("<Bq", 8, value)


def _tuple(*items: bytes) -> bytes:
    return pickle.MARK + b"".join(items) + pickle.TUPLE


def read_torch_dict(path: Path) -> dict[str, Any]:
    """The file's dict, with arrays for tensors and Ragged for k2's ragged tensors of two axes."""
    try:
        with zipfile.ZipFile(path) as archive:
            loaded = _Unpickler(path, archive).load()
            return {name: _plain(value) for name, value in loaded.items()}
    except (
        *(zipfile.BadZipFile, zlib.error, pickle.UnpicklingError, EOFError, OSError, RuntimeError),
        *(ArithmeticError, AttributeError, LookupError, MemoryError, TypeError, ValueError),
    ) as error:
        cause = "this is not a whole dict of tensors as torch.save has written them since torch 1.6."
        raise InputError(path, None, cause, "Save it again with torch.save(fsa.as_dict(), path).") from error


class _Inert:
    """Stands in for an object of k2, and only keeps what the pickle would have built it from."""

    def __setstate__(self, state: Any) -> None:
        self.state = state


@dataclass(frozen=True, slots=True)
class _Tensor:
    """A view that has not been checked yet. The pickle never gets hold of an array."""

    storage: "_Storage"
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class _Storage:
    content: bytes
    dtype: str


def _plain(value: Any) -> Any:
    match value:
        case _Tensor():
            return _array_of(value)
        case _Inert(state=(_Tensor() as offsets, "row_ids1", _Tensor() as values)):
            return Ragged(_array_of(offsets), _array_of(values))
    return value


def _array_of(tensor: _Tensor) -> NDArray[Any]:
    dtype = np.dtype(_STORAGE_TYPES[tensor.storage.dtype])
    strides = [dtype.itemsize * int(stride) for stride in tensor.strides]
    # NumPy refuses a view that leaves its buffer.
    view = np.ndarray(
        tensor.shape, dtype, tensor.storage.content, dtype.itemsize * int(tensor.offset), strides
    )
    if view.nbytes > len(tensor.storage.content):
        raise ValueError("a tensor is larger than its storage")
    return view.copy()


class _Unpickler(pickle.Unpickler):
    def __init__(self, path: Path, archive: zipfile.ZipFile) -> None:
        self.path = path
        self.archive = archive
        self.folder = archive.namelist()[0].partition("/")[0]
        self.contents: dict[str, bytes] = {}
        super().__init__(io.BytesIO(self._entry("data.pkl")))

    def _entry(self, name: str) -> bytes:
        entry = self.archive.getinfo(f"{self.folder}/{name}")
        # torch never compresses, so nothing in its files is larger than they are.
        if entry.compress_type != zipfile.ZIP_STORED:
            raise ValueError("a compressed entry")
        if name not in self.contents:
            self.contents[name] = self.archive.read(entry)
        return self.contents[name]

    def persistent_load(self, reference: Any) -> _Storage:
        _, storage_type, key, _, _ = reference
        return _Storage(self._entry(f"data/{key}"), storage_type)

    def find_class(self, module: str, name: str) -> Any:
        """Classes and functions are made afresh, since a pickle can set attributes on what it is handed."""
        if (module, name) == _REBUILD_TENSOR:
            return lambda storage, offset, shape, strides, *_: _Tensor(storage, offset, shape, strides)
        if (module, name) == _ORDERED_DICT:
            return OrderedDict
        if (module, name) in (_RAGGED_TENSOR, ("k2.symbol_table", "SymbolTable")):
            return type(name, (_Inert,), {})
        if module == "torch" and name in _STORAGE_TYPES:
            return name
        raise InputError(
            self.path,
            None,
            f"this file asks for the Python object {f'{module}.{name}'[:80]!r}, and only tensors are read.",
            "Save the graph with torch.save(fsa.as_dict(), path).",
        )
