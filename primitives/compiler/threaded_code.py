"""Threaded code for programs that act: each line's code ends by jumping to the next line's.

A line names where to go on a true value and on a false one. So sequences and conditionals cost
nothing to run, and no interpreter's loop comes between two calls.
"""

import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, register_jitable
from numpy.typing import NDArray

from primitives.compiler import dialects, overflow
from primitives.compiler.addresses import pointer
from primitives.compiler.disk_cache import cached_njit
from primitives.compiler.fingerprint import fingerprint
from primitives.compiler.jit import inner, source_stamp

Record = Any

LINE = np.dtype(
    [
        ("code", np.int64),  # the first four are addresses
        ("if_true", np.int64),
        ("if_false", np.int64),
        ("cell", np.int64),  # the arguments lie from here on, and the result goes here
        ("value", np.float64),
        ("op", np.int32),  # the rest are for whoever writes the lines
        ("awaited", np.int32),
        ("is_block", np.bool_),
    ],
    align=True,
)

FAILED: Any = np.int64(0)
"""Stands for a line's address once a function has raised."""

# A line's code takes the line, the state, its length and the fuel, of which each call takes one.
# It gives the line at which the run halted, and the fuel that is left.
_SIGNATURE = types.UniTuple(types.int64, 2)(*[types.int64] * 4)

_TEMPLATE = """
def code(address, start, length, fuel):
    if fuel == 0:
        return address, fuel
    line = line_at(address)
    state = numba.carray(pointer(start, zero), max(length, shortest))
    cells = pointer(line.cell, 0.0)
    cells[0] = value = _number(function({arguments}), {scores})
    if value != 0:
        return _jump(line_at(line.if_true).code, line.if_true, start, length, fuel - 1)
    return _jump(line_at(line.if_false).code, line.if_false, start, length, fuel - 1)
"""


@intrinsic
def line_at(_: Any, address: Any) -> Any:
    """The line at an address."""
    kind = numba.from_dtype(LINE)

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(kind))

    return kind(types.int64), generate


@intrinsic
def address_of(_: Any, record: Any) -> Any:
    """Where a record of an array is."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.ptrtoint(arguments[0], ir.IntType(64))

    return types.int64(record), generate


@intrinsic
def _jump(_: Any, code: Any, address: Any, start: Any, length: Any, fuel: Any) -> Any:
    """Leave one line's code for another's, without growing the stack."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        target = builder.inttoptr(arguments[0], builder.function.type)
        result_and_error = builder.function.args[:2]
        builder.ret(builder.call(target, [*result_and_error, *arguments[1:]], tail="musttail"))
        builder.position_at_end(builder.append_basic_block())
        return context.get_constant_undef(_SIGNATURE.return_type)

    return _SIGNATURE.return_type(types.int64, *_SIGNATURE.args), generate


@intrinsic
def _call(_: Any, code: Any, address: Any, start: Any, length: Any, fuel: Any) -> Any:
    """Call a line's code. It gives zeros if a function raises."""
    gives, takes = _SIGNATURE.return_type, _SIGNATURE.args

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        convention = context.call_conv
        target = builder.inttoptr(
            arguments[0], convention.get_function_type(gives, takes).as_pointer()
        )
        status, result = convention.call_function(builder, target, gives, takes, arguments[1:])
        return builder.select(status.is_ok, result, context.get_constant_null(gives))

    return gives(types.int64, *takes), generate


@inner
def run_from(address: int, start: int, length: int, fuel: int) -> tuple[int, int]:
    """Run lines on the state at `start`. Returns where that ended, and the fuel that is left."""
    return _call(line_at(address).code, address, start, length, fuel)


def halt(address: int, start: int, length: int, fuel: int) -> tuple[int, int]:
    """The code of a line that is left to whoever called `run_from`."""
    return address, fuel


def load(address: int, start: int, length: int, fuel: int) -> tuple[int, int]:
    """The code of a line that gives its own `value`."""
    line = line_at(address)
    pointer(line.cell, 0.0)[0] = line.value
    address = line.if_true if line.value != 0 else line.if_false
    return _jump(line_at(address).code, address, start, length, fuel)


@register_jitable(forceinline=True)
def _number(result: Any, scores: bool) -> float:
    if result is None:
        if scores:
            raise TypeError("a score was None")
        return 0.0
    return result * 1.0


@register_jitable(forceinline=True)
def whole(value: float) -> int:
    if not abs(value) <= 2.0**53:
        raise ValueError("an argument annotated int was NaN, or past 2**53")
    return int(value)


class Code:
    """A line's code, compiled or loaded from disk."""

    def __init__(self, function: Any) -> None:
        self._function = cached_njit(function, error_model="numpy", no_cfunc_wrapper=True)
        with warnings.catch_warnings(action="ignore"):
            self._function.compile(_SIGNATURE)
        self._function.disable_compile()
        # Its own address, since a jump cannot pass through the wrapper of a `cfunc`.
        [compiled] = self._function.overloads.values()
        self.address: int = compiled.library.get_pointer_to_function(compiled.fndesc.mangled_name)

    def __call__(self, state: NDArray[Any], cells: NDArray[np.float64]) -> None:
        """Run it as the only line."""
        lines = np.zeros(1, LINE)
        address = lines.ctypes.data
        lines["code"], lines["cell"] = self.address, cells.ctypes.data
        lines["if_true"] = lines["if_false"] = address
        self._function(address, state.ctypes.data, len(state), 1)


code_for = cache(Code)
"""The code of `halt` or `load`."""


def code_calling(
    function: Callable[..., Any], arguments: str, scores: bool, dtype: type, shortest: int
) -> Code:
    """The code of a line that calls a pure function.

    `arguments` is their source text, in terms of `state`, `cells` and `whole`. The code must
    never be given a state of fewer than `shortest` numbers, as it checks no index below that.
    If the function `scores`, the code fails where it returns `None`.
    """
    sources = source_stamp(dialects.__name__), source_stamp(overflow.__name__)
    stamp = fingerprint(function, arguments, scores, dtype, shortest, *sources)

    def inlined(copy: Any) -> Any:
        # Loading imports the modules of all that was compiled in, and a user's may be gone.
        copy.__module__ = copy.__globals__["__name__"] = __name__
        copy.__qualname__ += stamp
        checks = {"boundscheck": True, "pipeline_class": overflow.WITHIN_64_BITS}
        return register_jitable(forceinline=True, error_model="numpy", **checks)(copy)

    twin = dialects.translate(function, _exact_dialect, inlined)
    scope = {**globals(), "function": twin, "zero": dtype(0), "shortest": shortest}
    exec(compile(_TEMPLATE.format(arguments=arguments, scores=scores), __file__, "exec"), scope)
    scope["code"].__qualname__ = f"code_{stamp}"
    return Code(scope["code"])


def _exact_dialect(function: Any) -> Any:
    """`math` is left alone: a simulation would magnify a last digit that differs from Python's."""
    return dialects.compiled_dialect(function) if function in (min, max) else function
