"""Finding a built-in function by its name, or by its twin in Python or NumPy."""

import difflib
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from primitives import arithmetic

BUILT_INS: dict[str, Callable[..., Any]] = {**arithmetic.FUNCTIONS}

_ALIASES = {"add": "+", "sub": "-", "mul": "*", "div": "/", "^": "pow", "**": "pow"}
_TWINS: dict[Any, str] = {
    **{operator.add: "+", operator.sub: "-", operator.mul: "*", operator.truediv: "/"},
    **{np.add: "+", np.subtract: "-", np.multiply: "*", np.divide: "/"},
    **{operator.neg: "neg", np.negative: "neg", np.minimum: "min", np.maximum: "max"},
    **{abs: "abs", operator.abs: "abs", math.fabs: "abs", np.abs: "abs", np.square: "square"},
    **{
        getattr(module, name): name
        for module in (math, np)
        for name in (
            "sqrt",
            "pow",
            "exp",
            "log",
            "sin",
            "cos",
            "tan",
            "tanh",
            "asin",
            "acos",
            "atan",
        )
    },
    **{function: name for name, function in BUILT_INS.items()},
}


def built_in(name: str) -> Callable[..., Any]:
    if (function := BUILT_INS.get(_ALIASES.get(name, name))) is None:
        near = difflib.get_close_matches(name.lower(), BUILT_INS, n=1)
        hint = f" Did you mean {near[0]!r}?" if near else ""
        raise ValueError(
            f"functions has {name!r}, which is not built in.{hint} "
            f"Use one of {' '.join(BUILT_INS)}, or pass a Python function"
        )
    return function


def built_in_name(function: Any) -> str | None:
    """The name of the built-in that `function` is, or that gives the same answers on floats."""
    return _TWINS.get(function) if type(function).__hash__ else None
