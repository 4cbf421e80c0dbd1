"""Fails if some kernel has no compiled code in NUMBA_CACHE_DIR, which shows that no test has called it."""

import os
import sys
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages

import graphpipe
from graphpipe.kernels.jit import Kernel

names = [module.name for module in walk_packages(graphpipe.__path__, "graphpipe.")]
kernels = {
    f"{value.function.__module__}.{value.function.__name__}"
    for name in names
    if not name.endswith("__main__")
    for value in vars(import_module(name)).values()
    if isinstance(value, Kernel)
}
compiled = {path.stem.rpartition("-")[0] for path in Path(os.environ["NUMBA_CACHE_DIR"]).rglob("*.bin")}
if uncovered := sorted(kernels - compiled):
    sys.exit("No test with the marker `bounds` calls these kernels:\n" + "\n".join(uncovered))
print(f"The tests call all {len(kernels)} kernels.")
