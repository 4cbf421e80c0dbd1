import subprocess
import sys

import numba
import pytest

import graphpipe
from graphpipe.cli.second_core import build_tiny_graph, compiling_on_second_core
from graphpipe.kernels.jit import Kernel, when_compiling_begins
from graphpipe.parallel import limit_threads


def test_the_tiny_graph_compiles_only_what_a_build_needs(tmp_path, monkeypatch):
    calls, call = set(), Kernel.__call__

    def record(kernel, *arguments):
        calls.add((kernel.__name__, tuple(map(numba.typeof, arguments))))
        return call(kernel, *arguments)

    monkeypatch.setattr(Kernel, "__call__", record)
    build_tiny_graph()
    of_tiny_graph = calls.copy()
    calls.clear()
    sample = "+lang=bpe500", "lm.arpa=shipped:sample/lm/3gram.arpa"
    graphpipe.build(*sample, {"out": tmp_path / "out", "cache_dir": tmp_path / "cache"})
    assert of_tiny_graph <= calls
    assert {"_grow", "write_states", "_interleave"} <= {name for name, _ in of_tiny_graph}


@pytest.mark.parametrize(("threads", "expected"), [(1, 0), (2, 1)])
def test_the_second_process_needs_a_second_thread_and_ends_with_the_run(
    threads, expected, tmp_path, monkeypatch
):
    started, popen = [], subprocess.Popen

    def start_sleeper(command, **options):
        assert options["env"]["NUMBA_CACHE_DIR"] == str(tmp_path)
        started.append(popen([sys.executable, "-c", "import time; time.sleep(60)"], **options))
        return started[-1]

    monkeypatch.setattr(subprocess, "Popen", start_sleeper)
    with compiling_on_second_core(), limit_threads(threads):
        [listener] = when_compiling_begins
        listener(tmp_path)
    assert [bool(process.returncode) for process in started] == [True] * expected
    assert not when_compiling_begins
