"""`graphpipe compile`."""

import argparse
import json
import multiprocessing
import os
import stat
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from graphpipe.errors import OutputError
from graphpipe.kernels.installed import FOLDER_VARIABLE, PORTABLE_CPU, SUBFOLDER, installed_base
from graphpipe.parallel import thread_count
from graphpipe.progress import progress_bar
from graphpipe.units import counted

_READABLE, _ENTERABLE = 0o444, 0o555


def dispatch(words: list[str]) -> int:
    options = _parser().parse_args(words[1:])
    base = installed_base()
    _make_folder(base / SUBFOLDER)
    # Numba reads these when it is imported, which the workers are yet to do.
    os.environ["NUMBA_CACHE_DIR"] = str(base)
    if not options.native:
        os.environ["NUMBA_CPU_NAME"], os.environ["NUMBA_CPU_FEATURES"] = PORTABLE_CPU
    from graphpipe.kernels.signatures import compile_kernel, listed_signatures

    lines = listed_signatures()
    with (
        ProcessPoolExecutor(thread_count(), multiprocessing.get_context("spawn")) as workers,
        progress_bar("kernels", len(lines), "signature") as advance,
    ):
        try:
            for path in workers.map(compile_kernel, lines):
                _let_all(path, _READABLE)
                advance(1)
        except BaseException:
            for worker in multiprocessing.active_children():
                worker.terminate()
            raise
    kernels = counted(len({json.loads(line)[0] for line in lines}), "kernel")
    processor = "this processor" if options.native else "any processor of this architecture"
    print(f"{kernels} compiled for {processor}, in {base / SUBFOLDER}")
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "graphpipe compile",
        description="Compile all kernels now, for every user of this install, as in a Dockerfile. "
        f"They go to share/ in Python's prefix, or to the folder in ${FOLDER_VARIABLE}.",
    )
    parser.add_argument("--native", action="store_true", help="use all that this processor can do")
    return parser


def _make_folder(folder: Path) -> None:
    try:
        for part in reversed([folder, *folder.parents]):
            if not part.exists():
                part.mkdir()
                _let_all(part, _ENTERABLE)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise OutputError(
            f"Cannot write to {folder}: {error.strerror}.",
            f"Run this as the user who installed graphpipe, or set {FOLDER_VARIABLE} to another folder.",
        ) from error


def _let_all(path: Path, rights: int) -> None:
    """Whatever the umask: an image is built by one user and run by another."""
    path.chmod(stat.S_IMODE(path.stat().st_mode) | rights)
