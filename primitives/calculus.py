"""A scalar function's SymPy form and its derivatives, derived from the function itself."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from primitives.dialects import Dialect, translate

_STEP = 6e-6  # near the cube root of float64's precision, which is best for central differences


def trace(
    function: Callable[..., Any], arity: int, dialect: Dialect
) -> tuple[Sequence[Any], Any] | None:
    """Symbols for the arguments and the expression in them, if SymPy can follow the function."""
    import sympy

    # Without assumptions, so that nothing is rewritten in ways that only hold for some values.
    plain = [sympy.Dummy() for _ in range(arity)]
    try:
        expression = sympy.sympify(translate(function, dialect)(*plain), strict=True)
    except (TypeError, ValueError, AttributeError, ArithmeticError):
        return None
    return plain, expression


def exact_slope(symbols: Sequence[Any], expression: Any, index: int) -> Callable[..., float] | None:
    """`slope(adjoint, result, *arguments)`: the adjoint times the derivative by one argument."""
    import sympy
    from sympy.printing.pycode import PythonCodePrinter

    adjoint, result = sympy.symbols("adjoint result", real=True)
    real = [sympy.Symbol(f"a{position}", real=True) for position in range(len(symbols))]
    expression = expression.xreplace(dict(zip(symbols, real, strict=True)))
    derivative = sympy.diff(expression, real[index])
    if not expression.is_Atom:
        derivative = derivative.subs(expression, result)  # spares computing exp(x) again
    derivative = derivative.replace(sympy.Heaviside, lambda x, *_: (1 + sympy.sign(x)) / 2)
    try:
        body = PythonCodePrinter({"strict": True}).doprint(adjoint * derivative)
    except (NotImplementedError, ValueError):
        return None
    names = ", ".join(map(str, [adjoint, result, *real]))
    return eval(f"lambda {names}: {body}", {"math": math, "__name__": __name__})


def estimated_slope(function: Callable[..., float], arity: int, index: int) -> Callable[..., float]:
    """The same by central differences, for a function that SymPy cannot follow."""
    names = [f"a{position}" for position in range(arity)]

    def shifted(sign: str) -> str:
        return ", ".join(f"{name} {sign} step" if name == names[index] else name for name in names)

    source = (
        f"def slope(adjoint, result, {', '.join(names)}):\n"
        f"    step = {_STEP} * (abs(a{index}) if a{index} != 0 else 1.0)\n"
        f"    rise = 1.0 * function({shifted('+')}) - function({shifted('-')})\n"
        f"    return adjoint * rise / (2 * step)"
    )
    scope: dict[str, Any] = {"function": function, "__name__": __name__}
    exec(source, scope)
    return scope["slope"]


@lru_cache(maxsize=256)  # `lambdify` refuses two implementations of one name
def opaque(name: str, function: Callable[..., Any]) -> Any:
    """A SymPy function that shows only its name, but that `evalf` and `lambdify` can compute."""
    from sympy.utilities.lambdify import implemented_function

    def compute(*arguments: Any) -> Any:
        with np.errstate(all="ignore"):
            columns = [np.asarray(argument, np.float64) for argument in arguments]
            return np.vectorize(function, otypes=[np.float64])(*columns)[()]

    return implemented_function(name, compute)
