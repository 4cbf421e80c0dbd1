import pytest

from tests.support import toy_stages


@pytest.fixture
def text(tmp_path):
    (tmp_path / "text.txt").write_text("ab")
    return tmp_path / "text.txt"


@pytest.fixture
def toy(only_stages, run, text):
    """Runs the toy pipeline on `text`."""
    only_stages(*toy_stages.STAGES)
    return lambda settings=None, command="build": run({"text.file": text} | (settings or {}), command)
