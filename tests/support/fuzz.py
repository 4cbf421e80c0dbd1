"""Runs a fuzzer of this folder in a process of its own, where the kernels check every index."""

import os
import subprocess
import sys

from .outside import PROJECT


def fuzz(name, *arguments):
    """The numbers of accepted and of refused files."""
    done = subprocess.run(
        [sys.executable, "-m", f"tests.support.{name}", *map(str, arguments)],
        cwd=PROJECT,
        env=os.environ | {"NUMBA_BOUNDSCHECK": "1"},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
    return tuple(map(int, done.stdout.split()))
