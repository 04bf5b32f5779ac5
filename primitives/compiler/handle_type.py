"""A Numba type for a program that compiled code holds by its address, and calls as a function."""

import itertools
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core.errors import TypingError
from numba.extending import (
    NativeValue,
    intrinsic,
    lower_builtin,
    models,
    overload,
    register_model,
    typeof_impl,
    unbox,
)

from primitives.compiler.inference import SCALAR_TYPES

_serials = itertools.count()


class HandleType(types.Callable):
    """Its values take `arity` numbers or 1-D arrays, and give a `result` or an array of them.

    A call compiles to `on_scalars(address, arguments, zero)`, whose arguments are floats, or else
    to `on_arrays`. Both are `numba.njit` functions. `zero` has the result's type, and `arguments`
    ends in a spare float, since Numba cannot loop over an empty tuple. `address_of` gives the
    address for an object that Python passes in.
    """

    def __init__(
        self,
        arity: int,
        result: type,
        on_scalars: Any,
        on_arrays: Any,
        address_of: Callable[[Any], int],
    ) -> None:
        self.arity, self.result = arity, numba.from_dtype(np.dtype(result))
        self.on_scalars, self.on_arrays, self.address_of = on_scalars, on_arrays, address_of
        super().__init__(f"program {next(_serials)}")

    def get_call_type(self, context: Any, arguments: Any, named: Any) -> Any:
        arrays = [each for each in arguments if isinstance(each, types.Array)]
        if (
            named
            or len(arguments) != self.arity
            or any(array.ndim != 1 for array in arrays)
            or not all(isinstance(getattr(each, "dtype", each), SCALAR_TYPES) for each in arguments)
        ):
            raise TypingError(
                f"the program takes {self.arity} numbers or 1-D arrays, in order, not {arguments}"
            )
        result = self.result[::1] if arrays else self.result
        return result(*map(types.unliteral, arguments)).replace(recvr=self)

    def get_call_signatures(self) -> tuple[list[Any], bool]:
        return [], True

    def get_impl_key(self, signature: Any) -> Any:
        return HandleType

    def constructor(self) -> Any:
        """The compiled function from an address to a value of this type."""

        @intrinsic
        def at(_: Any, address: Any) -> Any:
            return self(types.int64), lambda context, builder, signature, arguments: arguments[0]

        return at


def register_class(cls: type, type_of: Callable[[Any], HandleType]) -> None:
    """Let Python pass instances of a class to compiled functions."""
    typeof_impl.register(cls)(lambda value, _: type_of(value))


@register_model(HandleType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, manager.lookup(types.int64).get_value_type())


@unbox(HandleType)
def _unbox(kind: HandleType, instance: Any, context: Any) -> Any:
    python = context.pyapi
    address_of = python.unserialize(python.serialize_object(kind.address_of))
    address = python.call_function_objargs(address_of, [instance])
    python.decref(address_of)
    value = python.long_as_longlong(address)  # an error stays set if there is no address
    python.decref(address)
    return NativeValue(value, is_error=python.c_api_error())


@lower_builtin(HandleType, HandleType, types.VarArg(types.Any))
def _lower_call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    (handle, *kinds), (address, *values) = signature.args, arguments
    target = handle.on_arrays
    if not isinstance(signature.return_type, types.Array):
        values = [
            context.cast(builder, v, k, types.float64) for v, k in zip(values, kinds, strict=True)
        ]
        target, kinds = handle.on_scalars, [types.float64] * len(kinds)
    given = types.Tuple([*kinds, types.float64])
    packed = context.make_tuple(builder, given, [*values, context.get_constant(types.float64, 0)])
    zero = context.get_constant(handle.result, 0)
    callee = context.typing_context.resolve_value_type(target)
    call = callee.get_call_type(context.typing_context, (types.int64, given, handle.result), {})
    result = context.get_function(callee, call)(builder, [address, packed, zero])
    return context.cast(builder, result, call.return_type, signature.return_type)


def broadcast_length(value: Any, otherwise: int) -> int:
    """An array's length, or `otherwise` for a number. Compiled code can call it."""
    return len(value) if np.ndim(value) else otherwise


def broadcast_item(value: Any, index: Any) -> float:
    """An array's item, or a number itself. Compiled code can call it."""
    return value[index] if np.ndim(value) else value


@overload(broadcast_length)
def _compiled_length(value, otherwise):  # type: ignore[no-untyped-def]
    if isinstance(value, types.Array):
        return lambda value, otherwise: len(value)
    return lambda value, otherwise: otherwise


@overload(broadcast_item)
def _compiled_item(value, index):  # type: ignore[no-untyped-def]
    if isinstance(value, types.Array):
        return lambda value, index: value[index]
    return lambda value, index: value
