"""Turns a trace into a SymPy expression, if each of its operations is listed here."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from primitives.tracing import Step, Trace

Apply = Callable[[Callable[..., Any], list[Any]], Any]
"""Gives `form(*operands)`."""

_LARGEST_INTEGER = 10**6  # larger whole numbers stay floats, so that 1e30 prints as such


def expression_of(
    trace: Trace, arguments: Sequence[Any], apply: Apply = lambda form, operands: form(*operands)
) -> Any:
    """The trace's result for these arguments, or `None` if SymPy cannot hold it."""
    import sympy

    forms = _forms()

    def visit(step: Step, operands: list[Any]) -> Any:
        if all(map(is_known, operands)):
            with np.errstate(all="ignore"):
                result = step.compute([np.float64(as_number(each)) for each in operands])
            return number(bool(result) if step.is_truth else float(result))
        tested = operands[:1] if step.operation == "where" else operands * step.is_truth
        if any(each.has(sympy.Piecewise) for each in tested):
            raise ValueError("SymPy may rewrite a condition that holds another, and go wrong")
        if step.operation == "where":
            test, *branches = operands
            return forms["where"](_as_truth(test), *map(as_number, branches))
        convert = _as_truth if step.operation.startswith("logical") else as_number
        operands = list(map(convert, operands))
        if step.is_truth and sympy.nan in operands:  # SymPy refuses to compare it
            return number(step.operation == "not_equal")
        if step.operation == "divide":
            operands[1] = apply(reciprocal, operands[1:])
        return apply(forms[step.operation], operands)

    if not {step.operation for step in trace.steps} <= {"argument", "number", *forms}:
        return None
    try:
        return as_number(trace.replay(arguments, visit))
    except (TypeError, ValueError, ZeroDivisionError):  # as for the greater of NaN and x
        return None


def number(value: Any) -> Any:
    import sympy

    if isinstance(value, int) or (abs(value) <= _LARGEST_INTEGER and value == int(value)):
        return sympy.sympify(value) if isinstance(value, bool) else sympy.Integer(int(value))
    return sympy.Float(value)


def is_known(term: Any) -> bool:
    """Whether it is a constant. Operations on constants are folded in floats, not by SymPy.

    SymPy would work out 9**9**9 exactly, and make the root of -1 imaginary.
    """
    import sympy

    return term.is_Number or isinstance(term, sympy.logic.boolalg.BooleanAtom)


def reciprocal(term: Any) -> Any:
    import sympy

    return sympy.oo if term == 0 else sympy.Pow(term, -1)


def as_number(term: Any) -> Any:
    import sympy

    return sympy.Piecewise((1, term), (0, True)) if _is_truth(term) else term


def _as_truth(term: Any) -> Any:
    import sympy

    return term if _is_truth(term) else sympy.Ne(term, 0)


def _is_truth(term: Any) -> bool:
    import sympy

    return isinstance(term, sympy.logic.boolalg.Boolean) and not term.is_Symbol


@cache
def _forms() -> dict[str, Callable[..., Any]]:
    import sympy
    from sympy.codegen import cfunctions

    same = "sqrt exp log sin cos tan sinh cosh tanh floor sign erf erfc"
    inverses = "sin cos tan sinh cosh tanh"
    # Left as they stand, since SymPy would raise on what it finds to be complex, or rewrite them.
    unevaluated = {
        **{"less": sympy.Lt, "less_equal": sympy.Le, "equal": sympy.Eq, "not_equal": sympy.Ne},
        **{"greater": sympy.Gt, "greater_equal": sympy.Ge},
        **{"remainder": sympy.Mod, "arctan2": sympy.atan2},
        **{name: getattr(cfunctions, name) for name in ("expm1", "log1p", "hypot")},
    }
    return {
        **{name: getattr(sympy, name) for name in same.split()},
        **{f"arc{name}": getattr(sympy, f"a{name}") for name in inverses.split()},
        **{name: partial(form, evaluate=False) for name, form in unevaluated.items()},
        **{f"logical_{name}": getattr(sympy, name.title()) for name in ("and", "or", "xor", "not")},
        **dict.fromkeys(("absolute", "fabs"), sympy.Abs),
        **dict.fromkeys(("min", "minimum"), sympy.Min),
        **dict.fromkeys(("max", "maximum"), sympy.Max),
        "add": sympy.Add,
        "subtract": lambda a, b: a - b,
        "multiply": sympy.Mul,
        "divide": sympy.Mul,  # by the reciprocal
        **dict.fromkeys(("power", "float_power"), sympy.Pow),
        "negative": lambda x: -x,
        "square": lambda x: x**2,
        "ceil": sympy.ceiling,
        "exp2": lambda x: 2**x,
        "log2": lambda x: sympy.log(x, 2),
        "log10": lambda x: sympy.log(x, 10),
        "float": lambda x: x,
        "where": lambda test, a, b: sympy.Piecewise((a, test), (b, True)),
    }
