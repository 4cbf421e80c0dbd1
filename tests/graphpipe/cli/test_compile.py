"""`graphpipe compile`, on one kernel of the list. CI checks that the list is whole."""

import os
import subprocess
import sys

import pytest

from tests.support.command import run_process

COMPILE = """import os, sys
from graphpipe.cli.main import main
from graphpipe.kernels import signatures
os.umask(0o077)
lines = [line for line in signatures.listed_signatures() if "_counting_sort" in line]
signatures.listed_signatures = lambda: lines
main()"""
LOAD = """from graphpipe.kernels import signatures, sort
for line in signatures.listed_signatures():
    if "_counting_sort" in line:
        signatures.compile_kernel(line)
print("compiled" if sort._counting_sort.dispatcher._cache_misses else "loaded")"""


@pytest.fixture
def python(tmp_path):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    environment |= {"GRAPHPIPE_KERNELS": str(tmp_path / "share"), "XDG_CACHE_HOME": str(tmp_path / "home")}

    def python(*words, **variables):
        command = [sys.executable, "-c", *words]
        return subprocess.check_output(command, env=environment | variables, text=True).strip()

    return python


def test_its_code_serves_other_users_and_processors_and_native_code_is_added(python, tmp_path):
    assert python(COMPILE, "compile").startswith("1 kernel compiled for any processor")
    portable = set(tmp_path.glob("share/graphpipe/kernels/*.bin"))
    assert {path.stat().st_mode & 0o777 for path in portable} == {0o644}
    assert {path.stat().st_mode & 0o777 for path in tmp_path.glob("share/**/")} == {0o755}
    assert python(LOAD) == python(LOAD, NUMBA_CPU_FEATURES="") == "loaded"
    assert not any(tmp_path.glob("home/**/*.bin"))
    python(COMPILE, "compile", "--native")
    assert len(set(tmp_path.glob("share/graphpipe/kernels/*.bin"))) == 2 * len(portable)
    assert python(LOAD, GRAPHPIPE_KERNELS=str(tmp_path / "elsewhere")) == "compiled"


def test_a_folder_that_cannot_be_written_is_refused(tmp_path):
    (tmp_path / "file").touch()
    done = run_process("compile", env=os.environ | {"GRAPHPIPE_KERNELS": str(tmp_path / "file")}, status=1)
    assert "set GRAPHPIPE_KERNELS" in done.stderr
