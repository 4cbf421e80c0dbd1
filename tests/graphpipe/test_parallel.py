"""Work on threads keeps its order, and ends with its reader, whatever stops that."""

import subprocess
import sys
import threading
from itertools import count

import pytest

from graphpipe.parallel import limit_threads, run_ahead, thread_count

# A lost lock hangs, so this has a process of its own.
SIGNALLED = """
import random, signal
from contextlib import closing, suppress
from itertools import count
from graphpipe.interrupts import stopped_by
from graphpipe.parallel import limit_threads, ordered_map, run_ahead

random.seed(0)
for _ in range(1000):
    with suppress(SystemExit), limit_threads(2), stopped_by(signal.SIGALRM):
        signal.setitimer(signal.ITIMER_REAL, random.uniform(0.0005, 0.002))
        with closing(run_ahead(ordered_map(str, count()))) as items:
            for _ in items:
                pass
"""


@pytest.mark.parametrize("threads", [1, 3])
def test_items_come_in_order_until_an_error_and_are_made_under_the_callers_limit(threads):
    def items():
        yield from (None, [], thread_count())
        raise KeyError

    seen = []
    with limit_threads(threads), pytest.raises(KeyError):
        seen.extend(run_ahead(items()))
    assert seen == [None, [], threads]


@pytest.mark.parametrize("threads", [1, 3])
def test_a_reader_that_stops_ends_the_source_and_the_thread(threads):
    made, running = [], threading.active_count()
    source = (made.append(number) for number in count())
    with limit_threads(threads):
        ahead = run_ahead(source)
        next(ahead)
        ahead.close()
    assert len(made) <= 3
    assert list(source) == []
    assert threading.active_count() <= running


def test_a_signal_at_any_moment_ends_the_threads():
    done = subprocess.run([sys.executable, "-P", "-c", SIGNALLED], capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b"")
