"""Runs a fuzzer of this folder in a process of its own, where the kernels check every index."""

import os
import subprocess
import sys

from .outside import PROJECT


def fuzz(name, *arguments):
    """The numbers of accepted and of refused files."""
    # The installed graphpipe is imported first, or the checkout's folder of that name would hide it.
    program = (
        f"import graphpipe, runpy, sys; sys.path.insert(0, {str(PROJECT)!r});"
        f"runpy.run_module('tests.support.{name}', run_name='__main__')"
    )
    done = subprocess.run(
        [sys.executable, "-P", "-c", program, *map(str, arguments)],
        env=os.environ | {"NUMBA_BOUNDSCHECK": "1"},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
    return tuple(map(int, done.stdout.split()))
