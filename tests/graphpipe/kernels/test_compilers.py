"""How kernels read indexes, and that the Numba code of the program around them is left alone."""

import os
import subprocess
import sys

PROGRAM = """
import numba, numpy as np
from graphpipe.kernels.jit import kernel, subkernel

@subkernel
def item(table, row):
    return table[row, 0] + table[row, -1] + table[-1, row:][0]

@kernel
def ends(values, table, index):
    values[-2] = item(table, index)
    return values[-1], values[-2]

values, table = np.arange(5), np.arange(6).reshape(3, 2)
print(ends(values, table, 1))
try:
    ends(values, table, -1)
except IndexError:
    print("refused")
print(numba.njit(lambda values, index: values[index])(values, -1))
"""


def test_only_a_constant_counts_from_the_end(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, tmp_path / "program.py"], env=environment, text=True)
    assert printed.splitlines() == ["(4, 10)", "refused", "4"]
