"""Each call is a process of its own, as each command is."""

import os
import subprocess
import sys

import pytest

SOURCES = {
    "main": "from callee import plus\n@kernel\ndef twice(x): return 2 * plus(x)",
    "callee": "from inner import step\n@subkernel\ndef plus(x): return x + step()",
    "inner": "from constants import STEP\n@subkernel\ndef step(): return STEP",
    "constants": "STEP = 1",
}
CALL = """import logging, main
logging.basicConfig(); logging.getLogger("graphpipe").setLevel("INFO")
print(main.twice(10), "loaded" if main.twice.dispatcher._cache_hits else "compiled")"""


@pytest.fixture
def call(tmp_path):
    (tmp_path / "site").mkdir()
    for name, source in SOURCES.items():
        (tmp_path / f"site/{name}.py").write_text(f"from graphpipe.kernels.jit import *\n{source}\n")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    environment["XDG_CACHE_HOME"] = str(tmp_path / "home")

    def call():
        command = [sys.executable, "-B", "-c", CALL]
        done = subprocess.run(command, cwd=tmp_path / "site", env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip() + ", announced" * ("Compiling kernels" in done.stderr)

    return call


def test_code_follows_every_module_behind_it_and_stays_out_of_the_package(call, tmp_path):
    def edit(name, old, new):
        path = tmp_path / f"site/{name}.py"
        path.write_text(path.read_text().replace(old, new))

    assert call() == "22 compiled, announced"
    assert call() == "22 loaded"
    edit("inner", "return STEP", "return -STEP")
    assert call() == "18 compiled"
    edit("constants", "1", "5")
    assert call() == "10 compiled"
    assert {path.stem for path in (tmp_path / "site").iterdir()} == set(SOURCES)


def test_damaged_code_is_compiled_again(call, tmp_path):
    call()
    [path] = tmp_path.glob("home/graphpipe/kernels/*.bin")
    whole = path.read_bytes()
    for damaged in (b"", whole[:1000] + bytes(200) + whole[1200:]):
        path.write_bytes(damaged)
        assert call() == "22 compiled"
    assert call() == "22 loaded"
