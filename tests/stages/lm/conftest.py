import pytest

from tests.support.lms import PlainLm


@pytest.fixture
def make_lm(run):
    """Runs `graphpipe lm` on keys of the group `lm`, and reads the result."""

    def make_lm(**keys):
        record = run({f"lm.{key}": value for key, value in keys.items()}, "lm")
        return PlainLm.read(record.out / "lm.arpa")

    return make_lm


@pytest.fixture
def write(tmp_path):
    def write(text, name="text.txt"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return str(tmp_path / name)

    return write
