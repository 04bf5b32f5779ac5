"""A scalar function's partial derivatives, and a SymPy function for one that has no trace."""

import keyword
import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from primitives.sympy_forms import expression_of
from primitives.tracing import Trace

_STEP = 6e-6  # near the cube root of float64's precision, which is best for central differences


def symbolic_partial(trace: Trace, index: int) -> Callable[..., float] | None:
    """`partial(adjoint, result, *arguments)`: the adjoint times the derivative by one argument."""
    import sympy
    from sympy.printing.pycode import PythonCodePrinter

    adjoint, result = sympy.symbols("adjoint result", real=True)
    real = [sympy.Symbol(f"a{position}", real=True) for position in range(trace.arity)]
    if trace.result.is_truth or (expression := expression_of(trace, real)) is None:
        return None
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


def numeric_partial(function: Callable[..., float], arity: int, index: int) -> Callable[..., float]:
    """Like `symbolic_partial`, by central differences, for a function that has no trace."""
    names = [f"a{position}" for position in range(arity)]

    def shifted(sign: str) -> str:
        return ", ".join(f"{name} {sign} step" if name == names[index] else name for name in names)

    source = (
        f"def partial(adjoint, result, {', '.join(names)}):\n"
        f"    step = {_STEP} * (abs(a{index}) if a{index} != 0 else 1.0)\n"
        f"    rise = 1.0 * function({shifted('+')}) - function({shifted('-')})\n"
        f"    return adjoint * rise / (2 * step)"
    )
    scope: dict[str, Any] = {"function": function, "__name__": __name__}
    exec(source, scope)
    return scope["partial"]


@lru_cache(maxsize=256)  # `lambdify` refuses two implementations of one name
def opaque(name: str, function: Callable[..., Any]) -> Any:
    """A SymPy function that shows only its name, but that `evalf` and `lambdify` can compute."""
    from sympy.utilities.lambdify import implemented_function

    def compute(*arguments: Any) -> Any:
        with np.errstate(all="ignore"):
            columns = [np.asarray(argument, np.float64) for argument in arguments]
            return np.vectorize(function, otypes=[np.float64])(*columns)[()]

    return implemented_function(name + "_" * keyword.iskeyword(name), compute)
