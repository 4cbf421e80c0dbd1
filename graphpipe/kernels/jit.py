"""Decorators for Numba code. Numba is imported at the first call, so a cached run never pays for it."""

import threading
from collections.abc import Callable
from functools import cached_property, update_wrapper
from pathlib import Path
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

_first_call = threading.RLock()
# Called once for each release, with the value of NUMBA_CACHE_DIR under which the compiled code is kept.
when_compiling_begins: list[Callable[[Path], None]] = []


def kernel(function: Function) -> Function:
    """Compiled code that Python calls. It releases the GIL, and its caller allocates its arrays.

    As in C, an index that is computed must not be negative: it does not count from the end.
    """
    return cast(Function, Kernel(function))


def subkernel(function: Function) -> Function:
    """Compiled code that only other compiled code calls. It compiles much faster than a kernel."""
    return cast(Function, _Subkernel(function))


class _Subkernel:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        update_wrapper(self, function)

    def _jit(self, **options: Any) -> Any:
        import numba

        # Without reference counts (_nrt), handing arrays to small functions costs nothing.
        decorate = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False, **options)
        return decorate(self.function)

    @cached_property
    def dispatcher(self) -> Any:
        from .compilers import SubkernelCompiler

        dispatcher = self._jit(pipeline_class=SubkernelCompiler, no_cpython_wrapper=True, forceinline=True)
        # Left alone, Numba compiles the function anew for each constant and each width of integer.
        choose = dispatcher.get_call_template
        dispatcher.get_call_template = lambda types, named: choose(tuple(map(_widened, types)), named)
        return dispatcher

    @property
    def _numba_type_(self) -> Any:
        return self.dispatcher._numba_type_

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)


class Kernel(_Subkernel):
    loaded = False

    @cached_property
    def dispatcher(self) -> Any:
        from .code_cache import CodeCache
        from .compilers import KernelCompiler

        dispatcher = self._jit(pipeline_class=KernelCompiler)
        dispatcher._cache = CodeCache(self.function)
        return dispatcher

    def __call__(self, *arguments: Any) -> Any:
        if not self.loaded:
            self._load(arguments)
        return self.dispatcher(*arguments)

    def _load(self, arguments: tuple[Any, ...]) -> None:
        with _first_call:
            import numba

            if not self.loaded and not numba.config.DISABLE_JIT:
                with self.dispatcher._cache.lock():
                    self.dispatcher.compile(tuple(map(numba.typeof, arguments)))
            self.loaded = True


@subkernel
def wide(number: int) -> int:
    """An array's element as a 64-bit integer, where a tuple or a variable must keep one type."""
    return number


def _widened(kind: Any) -> Any:
    from numba import types

    return types.int64 if isinstance(kind, types.Integer) and kind.signed else types.unliteral(kind)
