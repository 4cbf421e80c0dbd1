from importlib.metadata import EntryPoint

import pytest

from graphpipe.config import schema
from graphpipe.engine import registry
from tests.support.builders import Task
from tests.support.command import run_command


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs the command in this process, in the test's folder."""
    monkeypatch.chdir(tmp_path)
    return run_command


@pytest.fixture
def files(tmp_path):
    """Settings that name small tokens, a lexicon and an LM."""
    return Task.random(seed=1).write(tmp_path / "inputs")


@pytest.fixture
def only_stages(monkeypatch):
    """Puts these stage classes in the place of the installed ones."""

    def forget():
        registry.registered_stages.cache_clear()
        schema.known_keys.cache_clear()

    def install(*stages):
        points = [EntryPoint(stage.name, f"{stage.__module__}:{stage.__name__}", "") for stage in stages]
        monkeypatch.setattr(registry, "entry_points", lambda group: points)
        forget()

    yield install
    forget()
