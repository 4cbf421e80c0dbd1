"""The README's first command, from fresh installs outside the checkout: `pytest -m install`.

GRAPHPIPE_PYTHONS names the interpreters to try, such as "python3.11 python3.14". By default it is this one.
"""

import os
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.support.command import result_in
from tests.support.manual import blocks_of
from tests.support.outside import PROJECT, require_program
from tests.support.permissions import BOUND_BY_PERMISSIONS

pytestmark = pytest.mark.install
PYTHONS = shlex.split(os.environ.get("GRAPHPIPE_PYTHONS", "")) or [sys.executable]


def call(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The checkout's tracked files as they are now, in a repository of their own."""
    folder = tmp_path_factory.mktemp("repository")
    for name in call(require_program("git"), "ls-files", "-z", cwd=PROJECT).split("\0")[:-1]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(PROJECT / name, folder / name)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for words in (
        ["init", "--quiet"],
        ["add", "--force", "."],
        [*author, "commit", "--quiet", "--message=test"],
    ):
        call("git", *words, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def sources(repository, tmp_path_factory):
    wheels = tmp_path_factory.mktemp("wheels")
    call(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", wheels, repository)
    return {"wheel": next(wheels.glob("*.whl")), "git": f"git+{repository.as_uri()}"}


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.parametrize("python", PYTHONS)
def test_the_readmes_command_from_a_read_only_install(python, source, sources, tmp_path):
    environment = tmp_path / "environment"
    call(python, "-m", "venv", environment)
    call(environment / "bin/pip", "install", "--quiet", sources[source])
    call("chmod", "-R", "a-w", environment)
    program, *words = shlex.split(blocks_of(PROJECT / "README.md")[0].text.rpartition("&&")[2])
    command = [*BOUND_BY_PERMISSIONS, environment / "bin" / program]
    options = {"cwd": tmp_path, "env": {"HOME": str(tmp_path)}}
    try:
        assert "bundled sample" in call(*command, *words, "out=out", **options)
        assert "Examples:" in call(*command, "--help", **options)
        assert "sweep.csv" in call(
            *command, *words, "-m", "topology=standard,compact", "out=sweep", **options
        )
    finally:
        call("chmod", "-R", "u+w", environment)
    assert "TLG.fst" in result_in(tmp_path / "out")
    assert any(tmp_path.glob(".cache/graphpipe/kernels/*.bin"))
