"""How this project calls Numba: its decorators, and a clock that leaves out compile time."""

import gc
import sys
import time
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import event
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

_compiled_modules: set[str] = set()

int64: Callable[[Any], Any] = np.int64
"""Widens an integer inside a kernel, so that what it is passed to is compiled only once."""


def kernel(function: Function) -> Function:
    """Compile a function that Python calls: without the GIL, and once for all processes.

    Kernels check no bounds, so their callers validate first.
    """
    _compiled_modules.add(function.__module__)
    # Numba's cache sees edits to this function's file only. It names its files after the
    # function, so the name carries the state of the files that the function inlines.
    function.__qualname__ += f"_{source_stamp(function.__module__):08x}"
    return numba.njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)


def is_on_disk(compiled: Any) -> bool:
    """Whether any process has compiled this kernel as it now stands."""
    files = f"*.{compiled.__qualname__}-*.nbi"
    return bool(compiled.signatures) or any(Path(compiled.stats.cache_path).glob(files))


def inner(function: Function) -> Function:
    """Compile a function that kernels call.

    It counts no references, which would cost more than most bodies do. So it cannot allocate
    or return an array.
    """
    _compiled_modules.add(function.__module__)
    return register_jitable(_nrt=False, error_model="numpy")(function)


def summing(function: Function) -> Function:
    """Like `inner`, but sums may be reordered to vectorise. NaN and infinity keep their meaning."""
    _compiled_modules.add(function.__module__)
    reordering = {"reassoc", "contract"}
    return register_jitable(_nrt=False, error_model="numpy", fastmath=reordering)(function)


@cache
def source_stamp(module_name: str) -> int:
    """A checksum of a module's source, and of the compiled modules it imports names from."""
    module = sys.modules[module_name]
    stamp = zlib.crc32(Path(str(module.__file__)).read_bytes())
    imported = {getattr(value, "__module__", "") for value in vars(module).values()}
    for name in sorted(imported & _compiled_modules - {module_name}):
        stamp = zlib.crc32(source_stamp(name).to_bytes(4), stamp)
    return stamp


class _Stopwatch(event.Listener):
    """Adds up the time spent compiling, or loading compiled code.

    Garbage collection is held back meanwhile, as it would take a tenth of that time.
    """

    def __init__(self) -> None:
        self.seconds = 0.0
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
            self.seconds += time.perf_counter() - self._started
            if self._collecting:
                gc.enable()


class _Announcer(event.Listener):
    """Explains the wait when a kernel is not yet on disk."""

    wanted = False
    done = False

    def on_start(self, started: event.Event) -> None:
        ours = started.data["dispatcher"].py_func.__module__ in _compiled_modules
        if ours and self.wanted and not self.done and started.data["dispatcher"].stats.cache_path:
            self.done = True
            print("Compiling once; later runs start at once.", file=sys.stderr, flush=True)

    def on_end(self, _: event.Event) -> None:
        pass


_stopwatch, _announcer = _Stopwatch(), _Announcer()
event.register("numba:compiler_lock", _stopwatch)
event.register("numba:compile", _announcer)


def clock() -> float:
    """Seconds since some fixed moment, less those spent compiling."""
    return time.perf_counter() - _stopwatch.seconds


def announce_compilation() -> None:
    """From now on, say so on standard error if kernels have to be compiled."""
    _announcer.wanted = True
