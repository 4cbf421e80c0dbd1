"""After any fault, `out` holds the whole old result or the whole new one, and the next run is right.

Builds run in forks of this process, which has the kernels loaded, so that hundreds take seconds.
"""

import itertools
import multiprocessing
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time

import pytest
from filelock import FileLock

from graphpipe.engine import upkeep
from graphpipe.errors import OutputError
from tests.support.builders import Task
from tests.support.command import EXECUTABLE, computed, manifest_of, result_in, run_process, words_of
from tests.support.permissions import BOUND_BY_PERMISSIONS

FORK = multiprocessing.get_context("fork")
CHANGES_FILES = ("os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.chmod", "os.link", "shutil.copyfile")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


class Scene:
    """An old result in `out`, an empty cache, and a build that is to replace the result."""

    def __init__(self, run, folder):
        self.run, self.folder = run, folder
        self.out, self.cache = folder / "out", folder / "cache"
        self.settings = Task.random(seed=2, num_words=9).write(folder / "new")
        self.build()
        self.new = result_in(self.out)
        run(Task.random(seed=1).write(folder / "old"))
        self.old = result_in(self.out)
        assert all(self.old[name] != self.new[name] for name in ("TLG.fst", "words.txt"))
        shutil.copytree(self.out, folder / "saved")
        self.reset()

    def reset(self):
        shutil.rmtree(self.cache)
        shutil.rmtree(self.out)
        shutil.copytree(self.folder / "saved", self.out)

    def build(self, **changes):
        return self.run(self.settings | changes)

    def assert_whole(self):
        assert result_in(self.out) in (self.old, self.new)

    def assert_recovers(self):
        self.build()
        assert result_in(self.out) == self.new
        assert upkeep.verify_entries(self.cache) == []
        assert [*self.folder.glob(".*"), *self.out.glob(".*"), *self.cache.glob(".graphpipe-runs/*")] == []


@pytest.fixture
def scene(run, tmp_path):
    return Scene(run, tmp_path)


def forked(function, *arguments):
    process = FORK.Process(target=function, args=arguments)
    process.start()
    return process


def exit_code(process):
    process.join(timeout=120)
    code = process.exitcode
    process.kill()
    return code


def test_kill_at_random_moments(scene):
    start = time.perf_counter()
    assert exit_code(forked(scene.build)) == 0
    duration, rng, killed = time.perf_counter() - start, random.Random(0), 0
    while killed < 50:
        scene.reset()
        process = forked(scene.build)
        time.sleep(rng.uniform(0, duration))
        process.kill()
        killed += exit_code(process) == -signal.SIGKILL
        scene.assert_whole()
        scene.assert_recovers()


@pytest.mark.parametrize("shared_folder", [False, True])
def test_kill_before_each_step_of_publishing(scene, any_size, shared_folder):
    def build_until(step):
        steps = itertools.count()
        sys.addaudithook(
            lambda event, _: (
                event in CHANGES_FILES and next(steps) == step and os.kill(os.getpid(), signal.SIGKILL)
            )
        )
        scene.build()

    scene.build()
    for step in itertools.count():
        shutil.rmtree(scene.out)
        shutil.copytree(scene.folder / "saved", scene.out)
        if shared_folder:
            (scene.out / "mine.txt").touch()
        if exit_code(forked(build_until, step)) == 0:
            break
        # Files beside the user's own cannot be swapped in one step. The graph is then missing meanwhile.
        if not shared_folder or (scene.out / "TLG.fst").exists():
            scene.assert_whole()
        scene.assert_recovers()
        assert (scene.out / "mine.txt").exists() == shared_folder
    assert step > 10


@pytest.mark.parametrize("cached", [False, True])
@pytest.mark.parametrize("room", [0, 300, 1500])
def test_a_full_disk(scene, room, cached):
    def build_without_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
        with pytest.raises(OutputError, match="free space"):
            scene.build()

    if cached:
        scene.build(out=scene.folder / "elsewhere")
    assert exit_code(forked(build_without_room)) == 0
    assert result_in(scene.out) == scene.old
    scene.assert_recovers()


def test_eight_processes_share_one_cache_and_compute_each_result_once(scene):
    outs = [scene.folder / f"out{index}" for index in range(8)]
    processes = [forked(lambda out: scene.build(out=out), out) for out in outs]
    assert list(map(exit_code, processes)) == [0] * 8
    assert [result_in(out) for out in outs] == [scene.new] * 8
    ran = [stage["name"] for out in outs for stage in manifest_of(out)["stages"] if not stage["cached"]]
    assert [ran.count(name) for name in ("lm_arpa", "LG", "kaldi")] == [1, 1, 1]


@pytest.mark.parametrize("shared_folder", [False, True])
def test_eight_processes_share_one_out_while_each_empties_the_cache(scene, any_size, shared_folder):
    def build_often():
        for _ in range(3):
            scene.build(cache_max_size=0)

    if shared_folder:
        (scene.out / "mine.txt").touch()
    assert list(map(exit_code, [forked(build_often) for _ in range(8)])) == [0] * 8
    assert result_in(scene.out) == scene.new
    scene.assert_recovers()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_and_termination(scene, number):
    scene.build(out=scene.folder / "elsewhere")
    command = [EXECUTABLE, *words_of(scene.settings | {"out": scene.out, "cache_dir": scene.cache})]
    # The command waits for this lock before it publishes, so the signal cannot come too late.
    with FileLock(scene.folder / ".out.lock"):
        process = subprocess.Popen(
            command,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        while process.poll() is None and not any(scene.cache.glob(".graphpipe-runs/*/keys")):
            time.sleep(0.02)
        process.send_signal(number)
        errors = process.communicate()[1]
    assert process.returncode == 128 + number
    assert errors == ("graphpipe: interrupted.\n" if number == signal.SIGINT else "")
    assert result_in(scene.out) == scene.old
    assert not any(scene.cache.glob(".graphpipe-runs/*"))
    scene.assert_recovers()


def test_a_read_only_cache_is_read_and_the_build_goes_on(scene):
    scene.build(out=scene.folder / "elsewhere", topology="compact")
    subprocess.run(["chmod", "-R", "a-w", scene.cache], check=True)
    settings = scene.settings | {"out": scene.out, "cache_dir": scene.cache}
    done = run_process(*words_of(settings), through=BOUND_BY_PERMISSIONS)
    subprocess.run(["chmod", "-R", "u+w", scene.cache], check=True)
    assert "Nothing new is kept in the cache" in done.stderr
    assert "LG" not in computed(scene.out)
    assert result_in(scene.out) == scene.new
    scene.assert_recovers()
