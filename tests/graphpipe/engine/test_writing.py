import hashlib
import random
from pathlib import Path

import pytest

from graphpipe.engine.results import NewFile
from graphpipe.engine.writing import write_file


def test_a_file_has_the_writes_in_order_whatever_their_size_and_buffer(tmp_path, monkeypatch):
    monkeypatch.setattr("graphpipe.engine.writing._STEP", 1 << 16)
    rng = random.Random(0)
    parts = [rng.randbytes(rng.choice([0, 5, 70_000, 400_000])) for _ in range(60)]

    def write(file):
        for part in parts:
            buffer = bytearray(part)
            file.write(rng.choice([part, buffer]))
            memoryview(buffer)[:] = bytes(len(part))

    written = write_file(NewFile(write), tmp_path / "first")
    whole = b"".join(parts)
    assert (tmp_path / "first").read_bytes() == whole
    assert (written.size, written.sha256) == (len(whole), hashlib.sha256(whole).hexdigest())


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_write_that_fails_behind_the_caller_is_raised():
    with pytest.raises(OSError, match="No space"):
        write_file(NewFile(lambda file: file.write(bytes(1 << 20))), Path("/dev/full"))
