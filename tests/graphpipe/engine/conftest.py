import pytest

from tests.support import toy_stages


@pytest.fixture(params=["small files", "large files"])
def any_size(request, monkeypatch):
    """The cache keeps small files, and of large ones only the checksums."""
    if request.param == "large files":
        monkeypatch.setattr("graphpipe.engine.destination.MAX_KEPT_BYTES", 1)


@pytest.fixture
def text(tmp_path):
    (tmp_path / "text.txt").write_text("ab")
    return tmp_path / "text.txt"


@pytest.fixture
def toy(only_stages, run, text):
    """Runs the toy pipeline on `text`."""
    only_stages(*toy_stages.STAGES)
    return lambda settings=None, command="build": run({"text.file": text} | (settings or {}), command)
