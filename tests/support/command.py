"""Runs the `graphpipe` command, and looks at what it leaves."""

import hashlib
import io
import json
import shutil
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from graphpipe.cli.main import exit_status

SAMPLE = ("+lang=char", "+lm=3gram")
EXECUTABLE = shutil.which("graphpipe", path=Path(sys.executable).parent) or "graphpipe"
# These hold the run's times, and so differ between runs.
_TIMED_FILES = ("manifest.json", "report.html")


def run_command(*words, status=0):
    """In this process, which is much quicker. What is logged goes to `caplog`."""
    words = list(map(str, words))
    with redirect_stdout(io.StringIO()) as stdout, redirect_stderr(io.StringIO()) as stderr:
        returned = exit_status(words)
    assert returned == status, stdout.getvalue() + stderr.getvalue()
    return subprocess.CompletedProcess(words, returned, stdout.getvalue(), stderr.getvalue())


def run_process(*words, status=0, through=(), **options):
    done = subprocess.run([*through, EXECUTABLE, *map(str, words)], capture_output=True, text=True, **options)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def words_of(settings):
    return [f"{key}={value}" for key, value in settings.items()]


def manifest_of(out):
    return json.loads((out / "manifest.json").read_bytes())


def computed(out):
    return {stage["name"] for stage in manifest_of(out)["stages"] if not stage["cached"]}


def result_in(out):
    """The checksums of a result's files, after comparing each with the manifest."""
    listed = {name: file["sha256"] for name, file in manifest_of(out)["outputs"].items()}
    assert listed == {name: hashlib.sha256((out / name).read_bytes()).hexdigest() for name in listed}
    return {name: checksum for name, checksum in listed.items() if name not in _TIMED_FILES}
