"""Decorators for Numba code. Numba is imported at the first call, so a cached run never pays for it.

A kernel may use subkernels, constants and tuples of its own folder, of this one and of `types`. The compiled
code is kept under a hash of those sources, because Numba alone does not notice a change in another file.
"""

import logging
import os
import tempfile
import threading
from collections.abc import Callable
from functools import cache, cached_property, update_wrapper
from pathlib import Path
from typing import Any, TypeVar, cast

import xxhash

Function = TypeVar("Function", bound=Callable[..., Any])

_SHARED_FOLDERS = Path(__file__).parent, Path(__file__).parents[1] / "types"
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
        return _compiled_code_folder(Path(self.function.__code__.co_filename).parent)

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
def _compiled_code_folder(source_folder: Path) -> Path:
    import numba

    digest = xxhash.xxh3_64(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for path in sorted(
        {path for folder in (*_SHARED_FOLDERS, source_folder) for path in folder.glob("*.py")}
    ):
        digest.update(path.read_bytes())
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


@cache
def _folder_for_this_process() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="graphpipe-kernels-")
