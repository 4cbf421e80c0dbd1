"""Runs kaldifst in a child process: on bad input it exits or crashes, and it ignores Ctrl-C."""

import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from graphpipe.errors import GraphpipeError
from graphpipe.formats.openfst import INPUT_SORTED, OUTPUT_SORTED, read_vector_fst, write_vector_fst
from graphpipe.types.arrays import Ints
from graphpipe.types.fst import Fst
from graphpipe.types.lexicon import Lexicon

from .disambiguate import BETWEEN_WORDS, disambiguate

CHILD_SCRIPT = Path(__file__).with_name("child.py")
_USE_DIRECT = "or use optimize=direct, which gives the same words and costs in a fraction of the time."


def compose_and_determinize(
    grammar: Fst, lexicon: Lexicon, method: str, timeout: float, gigabytes: float | None
) -> Fst:
    with tempfile.TemporaryDirectory(prefix="graphpipe-") as scratch:
        folder = Path(scratch)
        plain_labels = _write_inputs(grammar, lexicon, folder)
        _run_child([scratch, method, str(gigabytes or 0), str(os.getpid())], timeout)
        lg = read_vector_fst(folder / "LG.fst")
    lg.arcs["ilabel"] = plain_labels[lg.arcs["ilabel"]]
    return lg.keeping_arcs(lg.arcs["ilabel"] != BETWEEN_WORDS).sorted_by("ilabel")


def _write_inputs(grammar: Fst, lexicon: Lexicon, folder: Path) -> Ints:
    inputs = disambiguate(grammar, lexicon)
    for name, fst, order in (("L.fst", inputs.L, OUTPUT_SORTED), ("G.fst", inputs.G, INPUT_SORTED)):
        with (folder / name).open("wb") as file:
            write_vector_fst(file, fst.stream(), order)
    return inputs.plain_labels


def _run_child(arguments: list[str], timeout: float) -> None:
    command = [sys.executable, "-P", str(CHILD_SCRIPT), *arguments]
    try:
        child = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=timeout
        )
    except subprocess.TimeoutExpired:
        cause = f"kaldifst did not finish in {timeout:g} seconds, and was stopped."
        raise GraphpipeError(cause, f"Raise determinize.timeout, {_USE_DIRECT}") from None
    if child.returncode:
        last_words = child.stderr.strip().rpartition("\n")[2] or f"exit status {child.returncode}"
        reason = signal.strsignal(-child.returncode) if child.returncode < 0 else last_words
        remedy = f"If memory ran out, raise determinize.memory, {_USE_DIRECT}"
        raise GraphpipeError(f"kaldifst failed: {reason}.", remedy)
