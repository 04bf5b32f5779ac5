"""What happens around Numba's compiler: its time is counted, and signals wait for a safe moment.

This listens to Numba's events. `tests/primitives/test_compilation.py` tries each that it relies on.
"""

import gc
import math
import signal
import sys
import threading
import time
from typing import Any

from numba.core import event

from primitives.compiler.disk_cache import COMPILING_CFUNC, DiskCache, cache_of

_LITTLE_WORK = 5.0  # seconds; a search interrupted before this has no result worth waiting for
_SHORT_PAUSE = 0.1  # seconds; after this long outside the compiler, it no longer counts as busy

INTERRUPTED_COMPILING = "Ctrl-C came during the first compilation."
"""The note on such a `KeyboardInterrupt`."""


class _Stopwatch(event.Listener):
    """Adds up the time spent compiling, or loading compiled code.

    Garbage collection is held back meanwhile, as it would take a tenth of that time.
    """

    def __init__(self) -> None:
        self.seconds = 0.0
        self.first_kernel = math.inf  # when it was asked for, by `clock`
        self._depth = 0
        self._started = 0.0
        self._collecting = False

    def on_start(self, _: event.Event) -> None:
        if self._depth == 0:
            self._started, self._collecting = time.perf_counter(), gc.isenabled()
            gc.disable()
        self._depth += 1

    def on_end(self, _: event.Event) -> None:
        self._depth -= 1
        if self._depth == 0:
            if DiskCache.in_use:
                self.first_kernel = min(self.first_kernel, self._started - self.seconds)
            self.seconds += time.perf_counter() - self._started
            if self._collecting:
                gc.enable()

    def stopped_clock(self) -> float:
        """Like `clock`, but right in the midst of a compilation too."""
        return (self._started if self._depth else time.perf_counter()) - self.seconds


class _Announcer(event.Listener):
    """Explains the wait when a kernel is not yet on disk. A terminal also shows how it goes."""

    wanted = False
    done = False

    def __init__(self) -> None:
        self._functions = self._depth = 0
        self._line: Any = None

    def on_start(self, started: event.Event) -> None:
        cache = cache_of(started.data["dispatcher"])
        if cache and self.wanted and not self.done:
            self.done = True
            once = "Compiling once; later runs start at once."
            always = "Compiling. To do so only once, set NUMBA_CACHE_DIR to a writable folder."
            print(once if cache.is_writable else always, file=sys.stderr, flush=True)
        if cache and self.done and not self._depth:
            from tqdm import tqdm

            layout = "{n} functions compiled"
            self._line = tqdm(initial=self._functions, bar_format=layout, leave=False, disable=None)
        self._depth += 1

    def on_end(self, _: event.Event) -> None:
        self._depth, self._functions = self._depth - 1, self._functions + 1
        if self._line is not None:
            self._line.update()
            if not self._depth:
                self._line.close()
                self._line = None


class _HeldSignals(event.Listener):
    """Keeps Python's signal handlers from running while the main thread is in the compiler.

    What they raise would be lost in LLVM's callbacks and destructors, and leave code half built.
    """

    def __init__(self) -> None:
        self._depth = 0
        self._handlers: dict[int, Any] = {}
        self._arrived: list[int] = []

    def on_start(self, _: event.Event) -> None:
        if _in_main_thread():
            if self._depth == 0:
                found = {each: signal.getsignal(each) for each in (signal.SIGINT, signal.SIGTERM)}
                self._handlers = {each: found[each] for each in found if callable(found[each])}
                for number in self._handlers:
                    signal.signal(number, lambda number, _: self._arrived.append(number))
            self._depth += 1

    def on_end(self, _: event.Event) -> None:
        if _in_main_thread() and self._depth:
            self._depth -= 1
            if self._depth == 0:
                for number, handler in self._handlers.items():
                    signal.signal(number, handler)
                self.deliver()

    def deliver(self) -> None:
        """Run the handlers of the signals that have arrived."""
        if not _in_main_thread():
            raises = self._handlers.get(signal.SIGINT) is signal.default_int_handler
            if raises and signal.SIGINT in self._arrived:
                raise KeyboardInterrupt  # the main thread is waiting for this one's compiler lock
            return
        try:
            while self._arrived:
                number = self._arrived.pop(0)
                self._handlers[number](number, None)
        except KeyboardInterrupt as interrupt:
            if in_first_compilation():
                interrupt.add_note(INTERRUPTED_COMPILING)
            raise


class _Passes(event.Listener):
    """Delivers held signals between two compiler passes. Loading from disk runs no pass."""

    latest = -math.inf

    def on_start(self, _: event.Event) -> None:
        self.latest = _stopwatch.stopped_clock()
        _held_signals.deliver()

    def on_end(self, _: event.Event) -> None:
        pass


_stopwatch, _held_signals = _Stopwatch(), _HeldSignals()
_announcer, _passes = _Announcer(), _Passes()
event.register("numba:compiler_lock", _stopwatch)
event.register("numba:compiler_lock", _held_signals)
event.register("numba:compile", _announcer)
event.register(COMPILING_CFUNC, _announcer)
event.register("numba:run_pass", _passes)


def clock() -> float:
    """Seconds since some fixed moment, less those spent compiling."""
    return time.perf_counter() - _stopwatch.seconds


def announce_compilation() -> None:
    """Print a notice on standard error if a kernel has to be compiled after this call."""
    _announcer.wanted = True


def in_first_compilation() -> bool:
    """Whether this process is compiling, and has done little else since its first kernel."""
    now = _stopwatch.stopped_clock()
    return now - _passes.latest < _SHORT_PAUSE and now - _stopwatch.first_kernel < _LITTLE_WORK


def _in_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
