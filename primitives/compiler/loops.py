"""Loops over a tile of rows that run in Python, and what becomes of their exceptions.

Kernels call a loop by its address, so a Python one looks the same as a compiled one. A function
that cannot be compiled therefore slows down only itself.
"""

import ctypes
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

_CALLBACK = ctypes.CFUNCTYPE(None, ctypes.POINTER(ctypes.c_int64), ctypes.c_int64)


class InexactInteger(ArithmeticError):
    """An integer that a float cannot hold exactly. Its program has to run in Python."""


class _Failure(threading.local):
    error: BaseException | None = None


_failure = _Failure()


def python_loop(rows: Callable[..., list[Any]], takes: Sequence[type], dtype: Any) -> Any:
    """A loop that calls `rows(count, *columns)`. What that raises is kept for `raise_failure`."""
    item = np.ctypeslib.as_ctypes_type(dtype)

    def loop(operands: Any, count: int) -> None:
        out, *columns = (
            np.frombuffer((item * count).from_address(operands[index]), dtype)
            for index in range(1 + len(takes))
        )
        out[:] = np.nan
        if _failure.error is None:
            try:
                with np.errstate(all="ignore"):
                    results = rows(count, *map(_as_values, columns, takes))
                    plain = set(map(type, results)) <= {float, np.float64, bool}
                    out[:] = results if plain else list(map(_as_float, results))
            except BaseException as error:  # an exception cannot cross the kernel's frames
                _failure.error = error

    return _CALLBACK(loop)


def _as_values(column: Any, kind: type) -> list[Any]:
    if kind is int:  # a division by zero may have left NaN among them
        return [int(item) if item.is_integer() else item for item in column.tolist()]
    return (column != 0 if kind is bool else column).tolist()


def _as_float(value: Any) -> float:
    if type(value) is int and abs(value) > 2**53:
        raise InexactInteger("a whole number is too large for a table of floats")
    return float(value)


def address_of(loop: Any) -> int:
    return getattr(loop, "address", None) or int(ctypes.cast(loop, ctypes.c_void_p).value or 0)


def raise_failure() -> None:
    """Raise what a Python loop raised in this thread's last kernel, if anything."""
    error, _failure.error = _failure.error, None
    if error is not None:
        raise error


@contextmanager
def interrupts_deferred() -> Iterator[None]:
    """Treat Ctrl-C as a loop's failure. Raised as a callback starts, ctypes would swallow it."""
    in_main = threading.current_thread() is threading.main_thread()
    if not in_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return

    def defer(*_: Any) -> None:
        if isinstance(_failure.error, KeyboardInterrupt):
            raise KeyboardInterrupt  # a second one, so the function itself is stuck
        _failure.error = KeyboardInterrupt()

    signal.signal(signal.SIGINT, defer)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
