"""Compiles a scalar function into a vectorised loop over a tile of rows.

Numba compiles the function. The loop around it is written in LLVM's instructions, since Numba
would spend several times as long on the loop as on all the rest.
"""

import sys
from collections.abc import Callable, Sequence
from functools import cache
from itertools import zip_longest
from types import FunctionType
from typing import Any, NamedTuple

import numba
from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.extending import intrinsic

from primitives.compiler import elementary, overflow, rebinding
from primitives.compiler.addresses import LOOP_SIGNATURE, emit_call
from primitives.compiler.disk_cache import cached_cfunc
from primitives.compiler.elementary.values import Real
from primitives.compiler.inference import SCALAR_TYPES
from primitives.compiler.jit import source_stamp
from primitives.compiler.purity import DIVISION_ERRORS

LARGEST_COMPILED_INTEGER = 2**16
"""A tile holds whole numbers as floats. Up to this size, a product of three is still exact."""

_LARGEST_EXACT_RESULT = 2.0**52


class LoopType(NamedTuple):
    """The Python types that a loop's function takes and gives, and the dtype of its columns."""

    takes: Sequence[type]
    dtype: Any
    gives: type = float


def compiled_scalar(
    function: Callable[..., Any], catches: bool = False, takes_int: bool = False
) -> Any:
    """A copy that compiled code can call, and that is inlined there.

    A function that `catches` a division by zero gets one to catch. It raises where a whole
    number would not be exact.
    """
    inline = numba.njit(
        pipeline_class=overflow.EXACT_NUMBERS if takes_int else overflow.EXACT_INTEGERS,
        forceinline=True,
        error_model="python" if catches else "numpy",
        no_cpython_wrapper=True,
        no_cfunc_wrapper=True,
    )
    # `Exception` is the only class that Numba can match.
    handled: Any = dict.fromkeys(DIVISION_ERRORS if catches else (), Exception)
    return rebinding.rebind(function, rebinding.compiled_version, inline, handled)


def compiled_loop(
    scalar: Callable[[], Any], spec: LoopType, *, fallback: int = 0, cache_name: str | None = None
) -> Any:
    """The loop of a compiled scalar, which is asked for only if the loop is not on disk.

    If the function raises, or meets a large integer, the loop at `fallback` redoes the tile.
    """

    @intrinsic
    def each_row(_: Any, operands: Any, count: Any) -> Any:
        element, function = numba.from_dtype(spec.dtype), scalar()
        given = tuple(types.boolean if kind is bool else element for kind in spec.takes)
        function.get_call_template(given, {})
        [compiled] = function.overloads.values()
        if not isinstance(compiled.signature.return_type, SCALAR_TYPES):
            raise TypingError("a primitive must give a number")

        def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            exact = _emit_loop(context, builder, compiled, spec, *arguments)
            if fallback:
                with builder.if_then(builder.not_(exact), likely=False):
                    operands = builder.ptrtoint(arguments[0], cgutils.intp_t)
                    emit_call(builder, cgutils.intp_t(fallback), operands, arguments[1])
            return context.get_dummy_value()

        return LOOP_SIGNATURE, generate

    # As a global, because a closure's contents would be part of the key on disk.
    loop = FunctionType(_loop.__code__, {"__name__": __name__, "_each_row": each_row})
    if not cache_name:
        return numba.cfunc(LOOP_SIGNATURE)(loop)
    loop.__qualname__ = f"{cache_name}_{spec.dtype.__name__}_{_stamp():08x}"
    return cached_cfunc(loop, LOOP_SIGNATURE)


def can_fall_back(loop: Any, fallback: int) -> bool:
    """Whether the loop still calls its fallback. LLVM removes the call if no check can fail."""
    return str(fallback) in loop.inspect_llvm()


_each_row: Any = None


def _loop(operands: Any, count: int) -> None:
    _each_row(operands, count)


def _emit_loop(
    context: Any, builder: Any, compiled: Any, spec: LoopType, operands: Any, count: Any
) -> Any:
    """Emit the loop. Returns a flag that is true if every row's result is exact."""
    element, signature = numba.from_dtype(spec.dtype), compiled.signature
    column = context.get_value_type(types.CPointer(element))
    out, *columns = (
        builder.inttoptr(builder.load(cgutils.gep(builder, operands, index)), column)
        for index in range(1 + len(spec.takes))
    )
    context.add_linking_libs([compiled.library])
    exact = cgutils.alloca_once_value(builder, cgutils.true_bit)

    def require(truth: Any) -> None:
        builder.store(builder.and_(builder.load(exact), truth), exact)

    with cgutils.for_range(builder, count) as row:
        items = [builder.load(builder.gep(each, [row.index])) for each in columns]
        given = [
            None if isinstance(kind, types.Omitted) else context.cast(builder, value, element, kind)
            for value, kind in zip_longest(items, signature.args)
        ]
        status, result = context.call_internal_no_propagate(
            builder, compiled.fndesc, signature, given
        )
        declared = types.boolean if spec.gives is bool else element
        result = context.cast(builder, result, signature.return_type, declared)
        result = context.cast(builder, result, declared, element)
        builder.store(result, builder.gep(out, [row.index]))
        require(status.is_ok)
        for value, kind in zip(items, spec.takes, strict=True):
            if kind is int:
                require((abs(Real(builder, value)) < LARGEST_COMPILED_INTEGER + 0.5).value)
        if spec.gives is int:
            require((abs(Real(builder, result)) < _LARGEST_EXACT_RESULT).value)
    return builder.load(exact)


@cache
def _stamp() -> int:
    """Changes with any of the files that a loop takes code from, besides its function's."""
    used = [name for name in sys.modules if name.startswith(elementary.__name__)]
    return sum(map(source_stamp, [*used, rebinding.__name__])) % 2**32
