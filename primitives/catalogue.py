"""Finding a built-in function by its name, or by its equivalent in Python or NumPy."""

import difflib
import math
import operator
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from primitives import arithmetic, logic
from primitives.arrays.rolling import ROLLING

BUILT_INS: dict[str, Callable[..., Any]] = {**arithmetic.FUNCTIONS, **logic.FUNCTIONS}

_ALIASES = {"add": "+", "sub": "-", "mul": "*", "div": "/", "^": "pow", "**": "pow"}
_ALIASES |= {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}

OPERATOR_EQUIVALENTS: dict[Any, str] = {
    **{operator.add: "+", operator.sub: "-", operator.mul: "*", operator.truediv: "/"},
    **{operator.neg: "neg", abs: "abs", operator.abs: "abs"},
    **{operator.lt: "<", operator.le: "<=", operator.gt: ">", operator.ge: ">=", operator.eq: "=="},
    **{operator.and_: "and", operator.or_: "or", operator.xor: "xor", operator.not_: "not"},
}
"""These give the same answers as their built-in on values of any type."""

_SAME_NAMES = "sqrt pow exp log sin cos tan tanh asin acos atan expm1 log1p"
_NAMES: dict[Any, str] = {
    **OPERATOR_EQUIVALENTS,
    **{np.add: "+", np.subtract: "-", np.multiply: "*", np.divide: "/", np.negative: "neg"},
    **{np.minimum: "min", np.maximum: "max", math.fabs: "abs", np.abs: "abs", np.square: "square"},
    **{getattr(module, name): name for module in (math, np) for name in _SAME_NAMES.split()},
    math.erf: "erf",
    **{function: name for name, function in BUILT_INS.items()},
}
UFUNC_EQUIVALENTS = {
    name: function for function, name in _NAMES.items() if type(function) is np.ufunc
}
"""NumPy's function for a built-in's name."""


def built_in(name: str) -> Callable[..., Any]:
    if (function := BUILT_INS.get(_ALIASES.get(name, name), ROLLING.get(name))) is None:
        near = difflib.get_close_matches(name.lower(), BUILT_INS | ROLLING, n=1)
        hint = f" Did you mean {near[0]!r}?" if near else ""
        raise ValueError(
            f"functions has {name!r}, which is not built in.{hint} "
            f"Use one of {' '.join(BUILT_INS)}, or pass a Python function"
        )
    return function


def built_in_name(function: Any, takes: tuple[type, ...] | None = None) -> str | None:
    """The name of the built-in that `function` is, or that gives the same answers.

    If `takes` is given, the built-in must take those types. An untyped argument is a float.
    """
    name = _NAMES.get(function) if isinstance(function, Hashable) else None
    if name is None or takes is None:
        return name
    *own, _ = BUILT_INS[name].__annotations__.values()
    return name if own == [float if kind is object else kind for kind in takes] else None
