"""Each place where a signal can land ends the command with the signal's status, and with no traceback."""

import signal
import subprocess
import sys

import pytest

PROGRAM = """
import signal, sys, time
from graphpipe.cli import commands, main

NUMBER = {number}

def signalled(*_):
    signal.raise_signal(NUMBER)

def dispatch(words):
    try:
{body}
        time.sleep(0.2)
        print("went on")
        return 0
    finally:
        print("cleaned up")

commands.dispatch = dispatch
main.main()
"""
PLACES = {
    "in our code": "signalled()",
    "in a wrapping library": "type('Class', (), {'field': type('Field', (), {'__set_name__': signalled})()})",
    "in a library that blames the user": """
try:
    signalled()
except BaseException:
    raise main.GraphpipeError("no such key")""",
    "in a finalizer": "type('Garbage', (), {'__del__': signalled})()",
    "in the wait for a thread that hangs": """
import concurrent.futures, threading
main_thread = threading.get_ident()
with concurrent.futures.ThreadPoolExecutor(1) as pool:
    pool.submit(lambda: (time.sleep(0.3), signal.pthread_kill(main_thread, NUMBER), time.sleep(600)))""",
    "in a callback of LLVM": """
import llvmlite.binding as llvm
llvm.initialize_native_target(), llvm.initialize_native_asmprinter()
module = llvm.parse_assembly("define void @f() { ret void }")
engine = llvm.create_mcjit_compiler(module, llvm.Target.from_default_triple().create_target_machine())
engine.set_object_cache(getbuffer_func=lambda _: signalled() or print("callback done"))
engine.finalize_object()""",
}


def run(place, number, at_start=signal.SIG_DFL):
    body = "\n".join(f"        {line}" for line in PLACES[place].splitlines())
    return subprocess.run(
        [sys.executable, "-P", "-c", PROGRAM.format(number=int(number), body=body)],
        capture_output=True,
        text=True,
        timeout=120,
        preexec_fn=lambda: signal.signal(signal.SIGINT, at_start),
    )


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("place", PLACES)
def test_a_signal_stops_the_command(place, number):
    result = run(place, number)
    assert result.stderr == ("graphpipe: interrupted.\n" if number == signal.SIGINT else "")
    assert result.returncode == 128 + number
    assert result.stdout == "callback done\n" * ("LLVM" in place) + "cleaned up\n"


def test_a_background_job_still_ignores_ctrl_c():
    result = run("in our code", signal.SIGINT, at_start=signal.SIG_IGN)
    assert (result.returncode, result.stdout) == (0, "went on\ncleaned up\n")
