import pytest
from hypothesis import settings

from graphpipe.engine.execute import execute

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def run(tmp_path):
    """Runs a command in this process on dotted settings, with `out` and the cache in the test's folder."""

    def run(settings, command="build"):
        return execute({"cache_dir": str(tmp_path / "cache")} | settings, command, tmp_path / "out")

    return run


def pytest_make_parametrize_id(val, argname):
    """Workers must collect the same ids, and bytes may differ between them: gzip's hold the time."""
    return argname if isinstance(val, bytes) else None
