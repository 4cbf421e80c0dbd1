import errno

import pytest

from graphpipe.engine.system import system_errors
from graphpipe.errors import LimitError, OutputError

UNMAPPED = "libllvmlite.so: failed to map segment from shared object"


def wrapped(cause):
    error = OSError("Could not find/load shared object file")
    error.__context__ = cause
    return error


@pytest.mark.parametrize(
    "error",
    [
        MemoryError(),
        OSError(errno.ENOMEM, "Cannot allocate memory"),
        ImportError(UNMAPPED),
        wrapped(OSError(UNMAPPED)),
        RuntimeError("can't start new thread"),
    ],
    ids=repr,
)
def test_what_a_memory_cap_causes_is_blamed_on_memory(error):
    with pytest.raises(LimitError, match="not enough memory"), system_errors():
        raise error


def test_other_errors_are_not():
    with pytest.raises(OutputError, match="free space"), system_errors():
        raise OSError(errno.ENOSPC, "No space left on device")
    with pytest.raises(ImportError), system_errors():
        raise ImportError("No module named x")
