"""A kaldifst that fails, hangs or is interrupted ends in a message and leaves no process behind."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from graphpipe.compile.classic import recipe
from graphpipe.errors import GraphpipeError
from tests.support.builders import Task

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's process limits")


@pytest.fixture
def settings(tmp_path):
    return Task.random(0).write(tmp_path) | {"optimize": "determinize_star"}


def stand_in(tmp_path, body):
    """The environment in which the child imports a kaldifst that does `body`."""
    (tmp_path / "fake").mkdir()
    note_pid = (
        f"import os, pathlib; pathlib.Path({str(tmp_path / 'pid')!r}).write_text(f'{{os.getpid()}}\\n')"
    )
    (tmp_path / "fake" / "kaldifst.py").write_text(f"{note_pid}\n{body}\n")
    return str(tmp_path / "fake")


HANG = "import signal, time; signal.signal(signal.SIGINT, signal.SIG_IGN); time.sleep(600)"


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("raise SystemExit('FATAL: not functional')", "kaldifst failed: FATAL: not functional"),
        ("os.abort()", "kaldifst failed: Abort"),
    ],
)
def test_a_failure_is_named(run, settings, tmp_path, monkeypatch, body, message):
    monkeypatch.setenv("PYTHONPATH", stand_in(tmp_path, body))
    with pytest.raises(GraphpipeError, match=message):
        run(settings)
    assert not (tmp_path / "out").exists()


def test_a_hang_is_stopped(run, settings, tmp_path, monkeypatch):
    children, popen = [], subprocess.Popen
    monkeypatch.setattr(
        recipe.subprocess, "Popen", lambda *a, **k: children.append(popen(*a, **k)) or children[-1]
    )
    monkeypatch.setenv("PYTHONPATH", stand_in(tmp_path, HANG))
    with pytest.raises(GraphpipeError, match=r"did not finish in 0\.5 seconds"):
        run(settings | {"determinize.timeout": 0.5})
    assert children[-1].returncode is not None


@linux_only
def test_the_memory_limit_holds(run, settings, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", stand_in(tmp_path, "bytearray(10**9)"))
    with pytest.raises(GraphpipeError, match=r"(?s)MemoryError.*determinize\.memory"):
        run(settings | {"determinize.memory": 0.2})


@linux_only
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_the_child_ends_with_the_command(settings, tmp_path, stop):
    environment = os.environ | {"PYTHONPATH": stand_in(tmp_path, HANG), "TMPDIR": str(tmp_path)}
    with subprocess.Popen(
        ["graphpipe", *(f"{key}={value}" for key, value in settings.items())],
        cwd=tmp_path,
        env=environment,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as command:
        wait_until(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text().endswith("\n"))
        command.send_signal(stop)
        complaints = command.communicate()[1]
    assert command.returncode != 0
    assert "Traceback" not in complaints
    assert stop == signal.SIGKILL or "nterrupted" in complaints
    wait_until(lambda: not is_running(int((tmp_path / "pid").read_text())))
