"""Handling Ctrl-C and SIGTERM during a run."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

from primitives.compiler.compilation import INTERRUPTED_COMPILING

_SECOND_INTERRUPT_SECONDS = 1.0


def announce_interrupt(generation: int) -> None:
    """Say that Ctrl-C cut the run short, and wait a moment for a second one, which is raised.

    Without the wait, a loop over runs could never be stopped. One that came during the first
    compilation is raised again at once: there is little to keep, and keeping it compiles more.
    """
    interrupt = sys.exception()
    if interrupt and INTERRUPTED_COMPILING in getattr(interrupt, "__notes__", ()):
        raise interrupt.with_traceback(None) from None  # which has hundreds of Numba's frames
    print(
        f"Interrupted in generation {generation}: keeping the best so far. "
        "Press Ctrl-C again now to stop the program.",
        file=sys.stderr,
    )
    time.sleep(_SECOND_INTERRUPT_SECONDS)


@contextmanager
def before_termination(action: Callable[[], None]) -> Iterator[None]:
    """On SIGTERM do `action`, and then whatever the signal would have done.

    Python hands signals to the main thread only, so in any other this does nothing.
    """
    previous = signal.getsignal(signal.SIGTERM)

    def handle(number: int, frame: FrameType | None) -> None:
        try:
            action()
        except OSError as error:
            print(error, file=sys.stderr, flush=True)
        if callable(previous):
            previous(number, frame)
        else:
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)

    if _in_main_thread() and previous not in (signal.SIG_IGN, None):
        signal.signal(signal.SIGTERM, handle)
    try:
        yield
    finally:
        if _in_main_thread() and signal.getsignal(signal.SIGTERM) is handle:
            signal.signal(signal.SIGTERM, previous)


def _in_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
