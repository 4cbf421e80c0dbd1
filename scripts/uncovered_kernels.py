"""Fails if some kernel has no compiled code in NUMBA_CACHE_DIR, which shows that no test has called it."""

import os
import sys
from pathlib import Path

from graphpipe.kernels.signatures import all_kernels

kernels = all_kernels().keys()
compiled = {path.stem.rpartition("-")[0] for path in Path(os.environ["NUMBA_CACHE_DIR"]).rglob("*.bin")}
if uncovered := sorted(kernels - compiled):
    sys.exit("No test with the marker `bounds` calls these kernels:\n" + "\n".join(uncovered))
print(f"The tests call all {len(kernels)} kernels.")
