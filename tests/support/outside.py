"""What the tests need from outside the project. Where it is missing they skip, but in CI they fail."""

import importlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parents[2]
SHARED = Path(os.environ.get("GRAPHPIPE_SHARED") or PROJECT.parent / "shared")


def missing(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def shared(relative):
    """A file of the public test data, which is kept beside the checkout."""
    if Path("none") == SHARED:
        pytest.skip("GRAPHPIPE_SHARED is none")
    if not (SHARED / relative).exists():
        missing(f"needs {relative} in ../shared (or in $GRAPHPIPE_SHARED)")
    return SHARED / relative


def require_program(name):
    if not shutil.which(name):
        missing(f"needs the program {name} on PATH")
    return name


def require_module(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        return missing(f"needs the Python package {name}")


def kaldi(script, cwd):
    """Run a shell script of Kaldi's and OpenFst's programs, and return what it prints."""
    require_program("fsttablecompose")
    done = subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout
