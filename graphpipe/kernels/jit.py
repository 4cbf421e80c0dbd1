"""Decorators for Numba code. Numba is imported at the first call, so a cached run never pays for it.

Compiled code is kept under a hash of all that went into it, because Numba alone does not notice a change in
another file.
"""

import logging
import os
import sys
import tempfile
import threading
from collections.abc import Callable
from functools import cache, cached_property, update_wrapper
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
import xxhash

Function = TypeVar("Function", bound=Callable[..., Any])

_CONSTANTS = (int, float, np.generic, np.dtype, np.ndarray)
_first_call = threading.RLock()


def kernel(function: Function) -> Function:
    """Compiled code that Python calls. It releases the GIL, and its caller allocates its arrays."""
    return cast(Function, _Kernel(function))


def subkernel(function: Function) -> Function:
    """Compiled code that only other compiled code calls. It compiles much faster than a kernel."""
    return cast(Function, _Subkernel(function))


class _Subkernel:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        update_wrapper(self, function)

    def _jit(self, **options: bool) -> Any:
        import numba

        # Without reference counts (_nrt), handing arrays to small functions costs nothing.
        decorate = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False, **options)
        return decorate(self.function)

    @cached_property
    def dispatcher(self) -> Any:
        dispatcher = self._jit(no_cpython_wrapper=True, forceinline=True)
        # Left alone, Numba compiles the function anew for each constant and each width of integer.
        choose = dispatcher.get_call_template
        dispatcher.get_call_template = lambda types, named: choose(tuple(map(_widened, types)), named)
        return dispatcher

    @property
    def _numba_type_(self) -> Any:
        return self.dispatcher._numba_type_

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)


class _Kernel(_Subkernel):
    loaded = False

    @cached_property
    def folder(self) -> Path:
        return _compiled_code_folder(self.function.__module__)

    @cached_property
    def dispatcher(self) -> Any:
        import numba

        users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(self.folder)
        try:
            dispatcher = self._jit(cache=True)
        finally:
            numba.config.CACHE_DIR = users_folder
        if not numba.config.DISABLE_JIT:
            # Numba imports its whole compiler before it looks in its cache. Code that is there needs none of
            # that, and compiling imports it anyway.
            dispatcher._cache.load_overload = dispatcher._cache._load_overload
        return dispatcher

    def __call__(self, *arguments: Any) -> Any:
        if not self.loaded:
            self._load(arguments)
        return self.dispatcher(*arguments)

    def _load(self, arguments: tuple[Any, ...]) -> None:
        """Compile under a lock, so that parallel jobs do it once between them."""
        with _first_call:
            import numba
            from filelock import FileLock

            if not self.loaded and not numba.config.DISABLE_JIT:
                with FileLock(self.folder / f"{self.function.__name__}.lock"):
                    if not any(self.folder.glob(f"*/*.{self.function.__name__}-*.nbi")):
                        _announce_compiling()
                    self.dispatcher.compile(tuple(map(numba.typeof, arguments)))
            self.loaded = True


@subkernel
def wide(number: int) -> int:
    """An array's element as a 64-bit integer, where a tuple or a variable must keep one type."""
    return number


def _widened(kind: Any) -> Any:
    from numba import types

    return types.int64 if isinstance(kind, types.Integer) and kind.signed else types.unliteral(kind)


@cache
def _announce_compiling() -> None:
    logging.getLogger("graphpipe").info("Compiling kernels for this machine. This happens once per install.")


@cache
def _compiled_code_folder(module: str) -> Path:
    import numba

    digest = xxhash.xxh3_64(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for name in sorted(_modules_behind(module, {__name__})):
        names = vars(sys.modules[name])
        digest.update(Path(names["__file__"]).read_bytes())
        # An imported constant does not tell which module it came from.
        digest.update(repr([value for value in names.values() if isinstance(value, _CONSTANTS)]).encode())
    source_folder = Path(vars(sys.modules[module])["__file__"]).parent
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "graphpipe"
    for base in filter(None, (numba.config.CACHE_DIR, source_folder / "__pycache__", user_cache)):
        folder = Path(base, f"kernels-{digest.hexdigest()}")
        try:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError:
            continue
        return folder
    return Path(_folder_for_this_process().name)


def _modules_behind(module: str, found: set[str]) -> set[str]:
    """Adds the module, and those of the subkernels and the named tuples that it uses, and so on."""
    found.add(module)
    for value in vars(sys.modules[module]).values():
        is_named_tuple = isinstance(value, type) and issubclass(value, tuple)
        if (is_named_tuple or isinstance(value, _Subkernel)) and value.__module__ not in found:
            _modules_behind(value.__module__, found)
    return found


@cache
def _folder_for_this_process() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="graphpipe-kernels-")
