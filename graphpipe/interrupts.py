"""Ctrl-C and SIGTERM arrive as exceptions, so that unfinished files are removed.

Libraries do not expect an exception on any line: some wrap it in their own, and a finalizer drops it. So the
signal is remembered, and raised again if it was lost or came at a bad moment.
"""

import _thread
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from traceback import walk_stack
from types import FrameType
from typing import Any

_FRAGILE_CALLS = ("llvmlite.binding", "concurrent.futures.thread:submit")


@contextmanager
def stopped_by(*numbers: int) -> Iterator[None]:
    """After one of these signals the block ends in KeyboardInterrupt or SystemExit, whatever it raised."""
    received: list[int] = []
    report_unraisable = sys.unraisablehook

    def raise_again() -> None:
        for number in received[:1]:
            _thread.interrupt_main(signal.Signals(number))

    def raise_later() -> None:
        _thread.start_new_thread(raise_again, ())

    def stop(number: int, frame: FrameType | None) -> None:
        received.append(number)
        if not _is_fragile(frame):
            raise _exception_for(number)
        raise_later()

    def on_unraisable(dropped: Any) -> None:
        is_ours = received and issubclass(dropped.exc_type, KeyboardInterrupt | SystemExit)
        raise_later() if is_ours else report_unraisable(dropped)

    with ExitStack() as handlers:
        handlers.callback(received.clear)
        handlers.callback(setattr, sys, "unraisablehook", report_unraisable)
        sys.unraisablehook = on_unraisable
        for number in numbers:
            if signal.getsignal(number) != signal.SIG_IGN:  # as for a shell's background job
                handlers.enter_context(signal_handler(number, stop))
        try:
            yield
        finally:
            if received:
                raise _exception_for(received[0])


@contextmanager
def signal_handler(number: int, handler: Any) -> Iterator[None]:
    """Only the main thread gets signals, and only it may say what they do."""
    is_main = threading.current_thread() is threading.main_thread()
    earlier = signal.signal(number, handler) if is_main else None
    try:
        yield
    finally:
        if earlier is not None:
            signal.signal(number, earlier)


def _is_fragile(frame: FrameType | None) -> bool:
    """An exception here would crash LLVM's callback, leave a new thread unjoined, or leave a lock held."""
    places = [f"{each.f_globals.get('__name__')}:{each.f_code.co_name}" for each, _ in walk_stack(frame)]
    holds_lock = places[0].startswith("threading:") and "wait" not in places[0] and "join" not in places[0]
    return holds_lock or any(place.startswith(_FRAGILE_CALLS) for place in places)


def _exception_for(number: int) -> BaseException:
    return KeyboardInterrupt() if number == signal.SIGINT else SystemExit(128 + number)
