"""Measures whole commands. Keep this process small: a child's peak memory starts at its parent's."""

import argparse
import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent
GRAPHPIPE = Path(sys.executable).with_name("graphpipe")


@dataclass(frozen=True)
class Measurement:
    seconds: float
    cpu_seconds: float
    peak_mb: float  # of the largest single process, which flatters a pipe of several
    stdout: str


@dataclass(frozen=True)
class Workload:
    name: str
    tokens: Path
    lexicon: Path
    arpa: Path

    @property
    def settings(self) -> list[str]:
        return [f"lang.tokens={self.tokens}", f"lang.lexicon={self.lexicon}", f"lm.arpa={self.arpa}"]


def measure(command: Sequence[object], cwd: Path | None = None) -> Measurement:
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        start = time.perf_counter()
        process = subprocess.Popen([str(word) for word in command], cwd=cwd, stdout=stdout, stderr=stderr)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        stdout.seek(0)
        stderr.seek(0)
        if process.returncode:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{stderr.read()[-2000:]}")
        kilobytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
        return Measurement(seconds, usage.ru_utime + usage.ru_stime, kilobytes * 1024 / 1e6, stdout.read())


class Peers:
    """The slow runs of today's recipe, which the suites of one command share."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.done: dict[tuple[object, ...], tuple[Measurement, Path]] = {}

    def run(self, tool: str, workload: Workload) -> tuple[Measurement, Path]:
        job = tool, workload.tokens.resolve(), workload.lexicon.resolve(), workload.arpa.resolve()
        if job not in self.done:
            out = self.folder / str(len(self.done))
            measure(["cksum", workload.arpa])  # so that the peer, too, finds the LM in memory
            os.sync()
            self.done[job] = measure([sys.executable, FOLDER / "recipe.py", *job, out]), out
        return self.done[job]


class Bench:
    """A scratch folder, with `out` and a cache for graphpipe and `peer_out` for its peers."""

    def __init__(self, folder: Path, repeats: int, peers: Peers) -> None:
        self.peers = peers
        self.folder = folder
        self.repeats = repeats
        self.out, self.cache, self.peer_out = folder / "out", folder / "cache", folder / "peer"

    def median(self, command: Sequence[object], prepare: Callable[[], object] = lambda: None) -> Measurement:
        """The run of median time, after one that is not counted and that compiles the kernels."""
        return self.medians([command], prepare)[0]

    def medians(self, commands: list[Sequence[object]], prepare: Callable[[], object]) -> list[Measurement]:
        """The commands take turns, so that a slow spell of the machine hits all of them."""
        runs: list[list[Measurement]] = [[] for _ in commands]
        for _ in range(self.repeats + 1):
            for command, own in zip(commands, runs, strict=True):
                prepare()
                os.sync()
                own.append(measure(command, self.folder))
        return [sorted(own[1:], key=lambda run: run.seconds)[(self.repeats - 1) // 2] for own in runs]

    def command(self, words: Iterable[object]) -> list[object]:
        return [GRAPHPIPE, *words, f"out={self.out}", f"cache_dir={self.cache}"]

    def cold(self, words: Iterable[object]) -> Measurement:
        """graphpipe with an empty cache."""
        return self.median(self.command(words), self.clear)

    def once(self, words: Iterable[object], **environment: object) -> Measurement:
        """One run of graphpipe with an empty cache, for commands too slow to repeat."""
        self.clear()
        os.sync()
        variables = [f"{name}={value}" for name, value in environment.items()]
        return measure(["env", *variables, *self.command(words)], self.folder)

    def warm(self, words: Iterable[object], prepare: Callable[[], object] = lambda: None) -> Measurement:
        """graphpipe with the cache as it is."""
        return self.median(self.command(words), prepare)

    def peer(self, tool: str, workload: Workload) -> Measurement:
        """One run of today's recipe, with `kaldi` or `kaldifst`. Its graph is then in `peer_out`."""
        measurement, self.peer_out = self.peers.run(tool, workload)
        return measurement

    def clear(self) -> None:
        for folder in (self.out, self.cache):
            shutil.rmtree(folder, ignore_errors=True)

    def figures(self, topic: str) -> dict[str, Any]:
        """The figures that the last graphpipe run noted on a topic."""
        stages = json.loads((self.out / "manifest.json").read_text(encoding="utf-8"))["stages"]
        notes = [note for stage in stages for note in stage["notes"] if note["topic"] == topic]
        return {name: value for note in notes for name, value in note["figures"].items()}


def add_workload_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--arpa", type=Path, help="an unpacked ARPA file; default: a synthetic one")
    parser.add_argument("--lang", type=Path, nargs="+", help="folders with tokens.txt and lexicon.txt")
    parser.add_argument("--ngrams", type=float, default=1e6, help="the size of the synthetic LM")


def workloads(args: argparse.Namespace, bench: Bench) -> list[Workload]:
    """Those named by `add_workload_arguments`."""
    if bool(args.arpa) != bool(args.lang):
        sys.exit("Give --arpa and --lang together, or neither.")
    if not args.arpa:
        return [synthetic_workload(bench.folder / "synthetic", "--ngrams", args.ngrams)]
    folders = [folder.resolve() for folder in args.lang]
    return [Workload(f.name, f / "tokens.txt", f / "lexicon.txt", args.arpa.resolve()) for f in folders]


def synthetic_workload(folder: Path, *options: object) -> Workload:
    measure([sys.executable, FOLDER / "synthetic.py", folder, *options])
    return Workload(folder.name, folder / "tokens.txt", folder / "lexicon.txt", folder / "lm.arpa")


def count_arcs(graph: Path) -> int:
    """Of a vector FST without symbol tables, whose size follows from its numbers of states and arcs."""
    with graph.open("rb") as file:
        header = file.read(66)
    return (graph.stat().st_size - len(header) - 12 * int.from_bytes(header[50:58], "little")) // 16


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def print_row(*cells: object) -> None:
    """One row of a Markdown table, printed at once because the next may take minutes."""
    print(
        "| " + " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |",
        flush=True,
    )


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print_row(*["---"] * len(names))


def describe_machine() -> str:
    gigabytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    system = f"{platform.system()} {platform.machine()}"
    return f"{system}, {os.cpu_count()} cores, {gigabytes:.0f} GiB, Python {platform.python_version()}"
