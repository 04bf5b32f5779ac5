"""Turns a scalar function into a loop over a tile of rows, which kernels call by its address.

A compiled loop and a Python one look the same from a kernel. So an interpreter knows no
primitive, and a function that cannot be compiled slows down only itself.
"""

import ctypes
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numba
import numpy as np
from numba.extending import register_jitable

from primitives import elementary
from primitives.addresses import LOOP_SIGNATURE, pointer
from primitives.dialects import compiled_dialect, translate
from primitives.jit import source_stamp
from primitives.purity import DIVISION_ERRORS

LARGEST_COMPILED_INTEGER = 2**16
"""A tile holds whole numbers as floats. Up to this size, a product of three is still exact."""


_CALLBACK = ctypes.CFUNCTYPE(None, ctypes.POINTER(ctypes.c_int64), ctypes.c_int64)

# Written out for each arity: only pointers held in locals let the loop vectorise.
_TEMPLATE = """
def loop(operands, count):
    out = pointer(operands[0], zero)
    {columns}
    exact = True
    try:
        for row in range(count):
            out[row] = scalar({cells})
            exact &= {exact}
    except Exception:
        exact = False
    if not exact:
        {on_error}
"""


class InexactInteger(ArithmeticError):
    """A whole number that no float equals. Its program has to run in Python."""


class _Failure(threading.local):
    error: BaseException | None = None


_failure = _Failure()


def python_loop(function: Callable[..., Any], takes: Sequence[type], dtype: Any) -> Any:
    """A loop that calls back into Python. What it raises is kept for `raise_failure`."""
    cell = np.ctypeslib.as_ctypes_type(dtype)

    def loop(operands: Any, count: int) -> None:
        out, *columns = (
            np.frombuffer((cell * count).from_address(operands[index]), dtype)
            for index in range(1 + len(takes))
        )
        out[:] = np.nan
        if _failure.error is None:
            try:
                with np.errstate(all="ignore"):
                    cells = list(map(_as_values, columns, takes))
                    rows = zip(*cells, strict=True) if cells else [()] * count
                    out[:] = [_as_cell(function(*row)) for row in rows]
            except BaseException as error:  # an exception cannot cross the kernel's frames
                _failure.error = error

    return _CALLBACK(loop)


def _as_values(column: Any, kind: type) -> list[Any]:
    if kind is int:  # a division by zero may have left infinities among them
        return [int(cell) if cell.is_integer() else cell for cell in column.tolist()]
    return (column != 0 if kind is bool else column).tolist()


def _as_cell(value: Any) -> float:
    if type(value) is int and abs(value) > 2**53:
        raise InexactInteger("a whole number is too large for a table of floats")
    return float(value)


def compiled_scalar(function: Callable[..., Any], catches: bool = False) -> Any:
    """A copy that compiled code can call, and that is inlined there."""
    inline = register_jitable(forceinline=True, error_model="python" if catches else "numpy")
    # `Exception` is the only class that Numba can match.
    handled: Any = dict.fromkeys(DIVISION_ERRORS if catches else (), Exception)
    return translate(function, compiled_dialect, inline, handled)


def compiled_loop(
    function: Callable[..., Any],
    takes: Sequence[type],
    dtype: Any,
    *,
    replay: Any = None,
    whole: bool = False,
    catches: bool = False,
    cache_name: str | None = None,
) -> Any:
    """A vectorised loop. If the function raises, the Python loop `replay` gets the same tile.

    So it does if a whole number among the arguments, or the result if that is `whole`, is large.
    A function that `catches` a division by zero gets one to catch.
    """
    limits = {f"a{i}": LARGEST_COMPILED_INTEGER for i, kind in enumerate(takes) if kind is int}
    limits |= {"out": 2**52} if whole else {}
    source = _TEMPLATE.format(
        columns="; ".join(f"a{i} = pointer(operands[{i + 1}], zero)" for i in range(len(takes))),
        cells=", ".join(f"a{i}[row]{' != 0' * (kind is bool)}" for i, kind in enumerate(takes)),
        exact=" & ".join(f"(abs({name}[row]) <= {most})" for name, most in limits.items()) or True,
        on_error="replay(operands, count)" if replay else "pass",
    )
    scope = {"__name__": __name__, "pointer": pointer, "zero": dtype(0), "replay": replay}
    scope["scalar"] = compiled_scalar(function, catches)
    exec(compile(source, __file__, "exec"), scope)
    loop = scope["loop"]
    if cache_name:
        loop.__qualname__ = f"{cache_name}_{dtype.__name__}_{_stamp():08x}"
    return numba.cfunc(LOOP_SIGNATURE, cache=bool(cache_name), error_model="numpy")(loop)


def _stamp() -> int:
    """Changes with any of the files that a loop takes code from, besides its function's."""
    used = [name for name in sys.modules if name.startswith(elementary.__name__)]
    used.append("primitives.dialects")
    return sum(map(source_stamp, used)) % 2**32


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
