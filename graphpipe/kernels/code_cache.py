"""Keeps compiled kernels on disk, in the place of Numba's own cache.

Numba's does not notice a change in another file, loads damaged code, writes into site-packages where pip
cannot remove it, and imports the whole compiler before it looks.
"""

import logging
import os
import pickle
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numba
import numpy as np
import xxhash
from filelock import FileLock
from numba.core.compiler import CompileResult
from numba.core.registry import cpu_target
from numba.core.serialize import dumps
from numba.core.typing import Signature

from .installed import PORTABLE_CPU, SUBFOLDER, installed_base
from .jit import when_compiling_begins

_CONSTANTS = (int, float, np.generic, np.dtype, np.ndarray)
_COMPILER = f"{sys.implementation.cache_tag}-numba{numba.__version__}"


class CodeCache:
    """One kernel's code: a file for each signature. Numba's dispatcher calls the two `overload` methods."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.name = f"{function.__module__}.{function.__name__}"
        self.source_digest = _source_digest(function.__module__)

    @contextmanager
    def lock(self) -> Iterator[None]:
        """It only saves work: parallel jobs compile once between them."""
        with ExitStack() as held:
            with suppress(OSError):
                held.enter_context(FileLock(_folder() / f"{self.name}.lock"))
            yield

    def load_overload(self, signature: Any, context: Any) -> Any:
        for path in self._paths(signature):
            if fields := _read(path):
                return CompileResult._rebuild(context, *fields)
        _announce_compiling()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # Such code holds addresses of this process.
        if not compiled.library.has_dynamic_globals:
            code = dumps(compiled._reduce())
            with suppress(OSError):
                self.own_path(signature).write_bytes(_checksum(code) + b"\n" + code)

    def own_path(self, signature: Any) -> Path:
        return _folder() / self._file_name(signature)

    def saved_signatures(self) -> Iterator[Any]:
        """Those that this process's folder has code for, from the source as it is now."""
        for path in _folder().glob(f"{self.name}-*.bin"):
            with suppress(AttributeError, ImportError):  # a class of an earlier source is gone
                for field in _read(path):
                    if isinstance(field, Signature) and path == self.own_path(field.args):
                        yield field.args

    def _paths(self, signature: Any) -> Iterator[Path]:
        """Code for this very processor comes first."""
        installed = installed_base() / SUBFOLDER
        with suppress(OSError):  # not even a temporary folder can be written
            yield self.own_path(signature)
        # While `graphpipe compile --native` fills that folder, portable code will not do.
        if str(installed_base()) != numba.config.CACHE_DIR:
            yield installed / self._file_name(signature)
            yield installed / self._file_name(signature, PORTABLE_CPU)

    def _file_name(self, signature: Any, cpu: tuple[str, str] | None = None) -> str:
        triple, *own_cpu = cpu_target.target_context.codegen().magic_tuple()
        machine = (triple, *(cpu or own_cpu))
        key = f"{self.source_digest} {signature} {machine} {_COMPILER} {numba.config.BOUNDSCHECK}"
        return f"{self.name}-{xxhash.xxh3_64_hexdigest(key.encode())}.bin"


def _read(path: Path) -> tuple[Any, ...]:
    """Empty if the file is missing or damaged."""
    with suppress(OSError):
        checksum, _, code = path.read_bytes().partition(b"\n")
        if checksum == _checksum(code):
            return pickle.loads(code)
    return ()


def _checksum(code: bytes) -> bytes:
    return xxhash.xxh3_128_hexdigest(code).encode()


def _announce_compiling() -> None:
    """Once for each release, and not in each job of a sweep or for each kernel that a later command needs."""
    with suppress(OSError):
        (_folder() / f"announced-{version('graphpipe-asr')}-{_COMPILER}").touch(exist_ok=False)
        logging.getLogger("graphpipe").info("Compiling kernels for this machine, each at its first use.")
        for listener in when_compiling_begins:
            listener(_folder().parents[len(SUBFOLDER.parts) - 1])


@cache
def _source_digest(module: str) -> str:
    digest = xxhash.xxh3_128()
    for name in sorted(_modules_behind(module, {__name__, f"{__package__}.jit", f"{__package__}.compilers"})):
        names = vars(sys.modules[name])
        digest.update(Path(names["__file__"]).read_bytes())
        # An imported constant does not tell which module it came from.
        digest.update(repr([value for value in names.values() if isinstance(value, _CONSTANTS)]).encode())
    return digest.hexdigest()


def _modules_behind(module: str, found: set[str]) -> set[str]:
    """Adds the module, and those of the compiled functions and named tuples that it imports, and so on."""
    found.add(module)
    for value in vars(sys.modules[module]).values():
        is_named_tuple = isinstance(value, type) and issubclass(value, tuple) and value is not tuple
        if (is_named_tuple or hasattr(type(value), "_numba_type_")) and value.__module__ not in found:
            _modules_behind(value.__module__, found)
    return found


@cache
def _folder() -> Path:
    user_cache = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    for base in filter(None, (numba.config.CACHE_DIR, user_cache)):
        with suppress(OSError, RuntimeError):  # the latter where the user has no home
            folder = Path(base, SUBFOLDER).expanduser()
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return folder
    folder = Path(_folder_for_this_process().name, SUBFOLDER)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@cache
def _folder_for_this_process() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="graphpipe-kernels-")
