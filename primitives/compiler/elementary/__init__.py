"""Elementary functions that leave a Numba loop vectorisable.

A call to `math.exp` keeps a compiled loop scalar. In compiled code these functions are
polynomials instead, within a few ULPs of NumPy and with its answers for infinities, NaN, signed
zeros and subnormals. The result is float32 if every argument is, and float64 otherwise. Called
from Python they are NumPy's functions. A caller must not be compiled with `fastmath`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import lower_builtin, type_callable

from primitives.compiler.elementary import exponential, trigonometric
from primitives.compiler.elementary.values import Real

__all__ = ["cos", "exp", "log", "power", "sin", "tanh"]

_SCALARS = (types.Float, types.Integer, types.Boolean)


def _result_type(*arguments: Any) -> Any:
    if not all(isinstance(argument, _SCALARS) for argument in arguments):
        return None
    single = all(argument == types.float32 for argument in arguments)
    return types.float32 if single else types.float64


def _compiled_as(algorithm: Callable[..., Real]) -> Callable[[Callable], Callable]:
    """Have Numba write `algorithm`'s instructions wherever the decorated function is called."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        reals = [
            Real(builder, context.cast(builder, argument, given, signature.return_type))
            for argument, given in zip(arguments, signature.args, strict=True)
        ]
        return algorithm(*reals).value

    def register(function: Callable) -> Callable:
        arity = function.__code__.co_argcount
        typer = (lambda x: _result_type(x)) if arity == 1 else (lambda x, y: _result_type(x, y))
        type_callable(function)(lambda context: typer)
        lower_builtin(function, *[types.Any] * arity)(lower)
        return function

    return register


@_compiled_as(exponential.exp)
def exp(x: float) -> float:
    """Return e to the power `x`."""
    return np.exp(x)


@_compiled_as(exponential.log)
def log(x: float) -> float:
    """Return the natural logarithm of `x`."""
    return np.log(x)


@_compiled_as(exponential.tanh)
def tanh(x: float) -> float:
    """Return the hyperbolic tangent of `x`."""
    return np.tanh(x)


@_compiled_as(exponential.power)
def power(x: float, y: float) -> float:
    """Return `x` to the power `y`, in floating point even for integers."""
    return np.power(x * 1.0, y)


@_compiled_as(trigonometric.sin)
def sin(x: float) -> float:
    """Return the sine of `x` radians."""
    return np.sin(x)


@_compiled_as(trigonometric.cos)
def cos(x: float) -> float:
    """Return the cosine of `x` radians."""
    return np.cos(x)
