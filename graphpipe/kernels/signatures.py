"""The types that each kernel is called with, as `signatures.jsonl` lists them for `graphpipe compile`.

A line is a kernel's name and its arguments. A number is its dtype; an array is a list of its dtype, its
dimensions with its layout, and any flags; a tuple maps its class to its items.
"""

import json
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages
from typing import Any

import numba
from numba import types
from numba.np.numpy_support import as_dtype
from numpy.lib.format import dtype_to_descr

from graphpipe.types.arrays import dtype_of_description

from .jit import Kernel

SIGNATURES_FILE = Path(__file__).with_name("signatures.jsonl")


def listed_signatures() -> list[str]:
    return SIGNATURES_FILE.read_text(encoding="utf-8").splitlines()


def line_of(name: str, arguments: Sequence[Any]) -> str:
    return json.dumps([name, *map(_described, arguments)], separators=(",", ":"))


def compile_kernel(line: str) -> Path:
    """Returns the file that has its code. One that is there already is only loaded."""
    name, *descriptions = json.loads(line)
    dispatcher, arguments = _named(name).dispatcher, tuple(map(_type_of, descriptions))
    dispatcher.compile(arguments)
    return dispatcher._cache.own_path(arguments)


def all_kernels() -> dict[str, Kernel]:
    names = [module.name for module in walk_packages([str(Path(__file__).parents[1])], "graphpipe.")]
    return {
        f"{value.function.__module__}.{value.function.__name__}": value
        for name in names
        if not name.startswith(("graphpipe.__main__", "graphpipe.audio."))  # the latter needs an extra
        for value in vars(import_module(name)).values()
        if isinstance(value, Kernel)
    }


def _described(kind: Any) -> Any:
    if isinstance(kind, types.Array):
        flags = ["readonly"] * (not kind.mutable) + ["unaligned"] * (not kind.aligned)
        return [_described(kind.dtype), f"{kind.ndim}{kind.layout}", *flags]
    if isinstance(kind, types.BaseTuple):
        cls = getattr(kind, "instance_class", tuple)
        return {f"{cls.__module__}.{cls.__qualname__}": list(map(_described, kind))}
    return None if kind == types.none else dtype_to_descr(as_dtype(kind))


def _type_of(description: Any) -> Any:
    """The reverse of `_described`."""
    match description:
        case None:
            return types.none
        case [dtype, str(shape), *flags]:
            items, is_aligned = numba.from_dtype(dtype_of_description(dtype)), "unaligned" not in flags
            return types.Array(items, int(shape[:-1]), shape[-1], "readonly" in flags, aligned=is_aligned)
        case dict():
            [(name, members)] = description.items()
            return types.BaseTuple.from_types(list(map(_type_of, members)), _named(name))
    return numba.from_dtype(dtype_of_description(description))


def _named(name: str) -> Any:
    module, _, attribute = name.rpartition(".")
    return getattr(import_module(module), attribute)
