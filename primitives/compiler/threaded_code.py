"""Direct threaded code: an instruction's handler ends with a tail call to the next one's.

An instruction has one successor for a true result and one for a false result. So sequences and
conditionals cost nothing to run, and no dispatch loop comes between two calls.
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

from primitives.compiler import overflow, rebinding
from primitives.compiler.addresses import pointer
from primitives.compiler.cache_keys import fingerprint
from primitives.compiler.disk_cache import cached_njit
from primitives.compiler.jit import inner, source_stamp

Record = Any

INSTRUCTION = np.dtype(
    [
        ("handler", np.int64),  # the first four are addresses
        ("if_true", np.int64),
        ("if_false", np.int64),
        ("slot", np.int64),  # the arguments lie from here on, and the result goes here
        ("value", np.float64),
        ("op", np.int32),  # the rest are for the code generator
        ("pending_block", np.int32),
        ("is_block", np.bool_),
    ],
    align=True,
)

FAILED: Any = np.int64(0)
"""Takes the place of an instruction's address once a function has raised."""

# A handler takes the instruction, the state, its length and the fuel, of which each call uses one.
# It returns the instruction at which the run halted, and the fuel that is left.
_SIGNATURE = types.UniTuple(types.int64, 2)(*[types.int64] * 4)

_TEMPLATE = """
def handler(address, start, length, fuel):
    if fuel == 0:
        return address, fuel
    this = instruction_at(address)
    state = numba.carray(pointer(start, zero), max(length, shortest))
    slots = pointer(this.slot, 0.0)
    slots[0] = value = _as_float(function({arguments}), {must_return})
    if value != 0:
        return _jump(instruction_at(this.if_true).handler, this.if_true, start, length, fuel - 1)
    return _jump(instruction_at(this.if_false).handler, this.if_false, start, length, fuel - 1)
"""


@intrinsic
def instruction_at(_: Any, address: Any) -> Any:
    kind = numba.from_dtype(INSTRUCTION)

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(kind))

    return kind(types.int64), generate


@intrinsic
def address_of(_: Any, record: Any) -> Any:
    """The address of a record in an array."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.ptrtoint(arguments[0], ir.IntType(64))

    return types.int64(record), generate


@intrinsic
def _jump(_: Any, handler: Any, address: Any, start: Any, length: Any, fuel: Any) -> Any:
    """Tail-call a handler, so that the stack does not grow."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        target = builder.inttoptr(arguments[0], builder.function.type)
        result_and_error = builder.function.args[:2]
        builder.ret(builder.call(target, [*result_and_error, *arguments[1:]], tail="musttail"))
        builder.position_at_end(builder.append_basic_block())
        return context.get_constant_undef(_SIGNATURE.return_type)

    return _SIGNATURE.return_type(types.int64, *_SIGNATURE.args), generate


@intrinsic
def _call(_: Any, handler: Any, address: Any, start: Any, length: Any, fuel: Any) -> Any:
    """Call a handler. It gives zeros if a function raises."""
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
    """Run on the state at `start`. Returns where the run halted, and the fuel that is left."""
    return _call(instruction_at(address).handler, address, start, length, fuel)


def halt(address: int, start: int, length: int, fuel: int) -> tuple[int, int]:
    """The handler that returns to the caller of `run_from`."""
    return address, fuel


def load(address: int, start: int, length: int, fuel: int) -> tuple[int, int]:
    """The handler whose result is the instruction's own `value`."""
    this = instruction_at(address)
    pointer(this.slot, 0.0)[0] = this.value
    address = this.if_true if this.value != 0 else this.if_false
    return _jump(instruction_at(address).handler, address, start, length, fuel)


@register_jitable(forceinline=True)
def _as_float(result: Any, must_return: bool) -> float:
    if result is None:
        if must_return:
            raise TypeError("a score was None")
        return 0.0
    return result * 1.0


@register_jitable(forceinline=True)
def checked_int(value: float) -> int:
    if not abs(value) <= 2.0**53:
        raise ValueError("an argument annotated int was NaN, or past 2**53")
    return int(value)


class Handler:
    """The machine code that runs an instruction, compiled or loaded from disk."""

    def __init__(self, function: Any) -> None:
        self._function = cached_njit(function, error_model="numpy", no_cfunc_wrapper=True)
        with warnings.catch_warnings(action="ignore"):
            self._function.compile(_SIGNATURE)
        self._function.disable_compile()
        # Its own address, since a jump cannot pass through the wrapper of a `cfunc`.
        [compiled] = self._function.overloads.values()
        self.address: int = compiled.library.get_pointer_to_function(compiled.fndesc.mangled_name)

    def __call__(self, state: NDArray[Any], slots: NDArray[np.float64]) -> None:
        """Run it as the only instruction."""
        only = np.zeros(1, INSTRUCTION)
        only["handler"], only["slot"] = self.address, slots.ctypes.data
        only["if_true"] = only["if_false"] = only.ctypes.data
        self._function(only.ctypes.data, state.ctypes.data, len(state), 1)


handler_for = cache(Handler)
"""Compiles `halt` or `load`, once."""


def handler_calling(
    function: Callable[..., Any], arguments: str, must_return: bool, dtype: type, shortest: int
) -> Handler:
    """The handler that calls a pure function, and fails if it `must_return` but gives `None`.

    `arguments` is their source text, in terms of `state`, `slots` and `checked_int`. The handler
    must never be given a state of fewer than `shortest` numbers, as it checks no index below that.
    """
    sources = source_stamp(rebinding.__name__), source_stamp(overflow.__name__)
    stamp = fingerprint(function, arguments, must_return, dtype, shortest, *sources)

    def inlined(copy: Any) -> Any:
        # Loading imports the modules of all that was compiled in, and a user's may be gone.
        copy.__module__ = copy.__globals__["__name__"] = __name__
        copy.__qualname__ += stamp
        checks = {"boundscheck": True, "pipeline_class": overflow.WITHIN_64_BITS}
        return register_jitable(forceinline=True, error_model="numpy", **checks)(copy)

    clone = rebinding.rebind(function, _exact_version, inlined)
    scope = {**globals(), "function": clone, "zero": dtype(0), "shortest": shortest}
    source = _TEMPLATE.format(arguments=arguments, must_return=must_return)
    exec(compile(source, __file__, "exec"), scope)
    scope["handler"].__qualname__ = f"handler_{stamp}"
    return Handler(scope["handler"])


def _exact_version(function: Any) -> Any:
    """`math` is left alone: a simulation would magnify a last digit that differs from Python's."""
    return rebinding.compiled_version(function) if function in (min, max) else function
