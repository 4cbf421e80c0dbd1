"""Where `graphpipe compile` leaves code for all users of an install."""

import os
import sys
from pathlib import Path

FOLDER_VARIABLE = "GRAPHPIPE_KERNELS"
SUBFOLDER = Path("graphpipe", "kernels")
# LLVM's name and features for what every processor of an architecture can run.
PORTABLE_CPU = ("generic", "")


def installed_base() -> Path:
    return Path(os.environ.get(FOLDER_VARIABLE) or Path(sys.prefix, "share")).absolute()
