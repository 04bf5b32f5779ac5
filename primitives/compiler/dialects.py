"""One scalar function, read with different libraries behind its `math` and NumPy calls.

That is how a primitive written once becomes a vector loop, an IEEE-safe Python call and a trace
of its arithmetic.
"""

import math
from collections.abc import Callable, Mapping
from types import CellType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.extending import register_jitable

from primitives.compiler import elementary
from primitives.compiler.purity import analyse, instructions, is_maths, look_up, outside_names

Dialect = Callable[[Any], Any]
"""Maps a library function to its stand-in."""


def translate(
    function: Any,
    dialect: Dialect,
    finish: Callable[[Any], Any] = lambda copy: copy,
    replaced: Mapping[type, type] | None = None,
) -> Any:
    """A copy of the function, and of those it calls, that uses the dialect's library functions.

    `finish` is applied to each copy, and `replaced` has stand-ins for classes.
    """
    copies: dict[FunctionType, Any] = {}

    def convert(value: Any, attributes: set[str]) -> Any:
        value = getattr(value, "py_func", value)
        if replaced and isinstance(value, type) and value in replaced:
            return replaced[value]
        if isinstance(value, ModuleType) and value in (math, np):
            module = ModuleType(value.__name__)
            for name in attributes & vars(value).keys():
                member = getattr(value, name)
                setattr(module, name, dialect(member) if is_maths(member) else member)
            return module
        # Calls are followed within the function's own module, and to any pure function.
        if isinstance(value, FunctionType) and (
            value.__module__ == getattr(function, "__module__", None)
            or analyse(value).obstacle is None
        ):
            return copies[value] if value in copies else copy(value)
        return dialect(value) if is_maths(value) else value

    def copy(original: FunctionType) -> Any:
        copies[original] = original  # stands in while a recursive function is being copied
        code = original.__code__
        attributes = {step.argval for step in instructions(code) if isinstance(step.argval, str)}
        names = {
            name: convert(look_up(original, name), attributes) for name in outside_names(original)
        }
        cells = tuple(CellType(names[name]) for name in code.co_freevars)
        scope = {"__name__": original.__module__ or __name__, **names}
        twin = FunctionType(code, scope, None, original.__defaults__, cells)
        twin.__kwdefaults__ = original.__kwdefaults__
        copies[original] = finish(twin)
        return copies[original]

    return convert(function, set())


def _numpy_twin(function: Any) -> Any:
    if getattr(function, "__self__", None) is not math:
        return function
    twin = getattr(np, function.__name__, None)
    return twin if isinstance(twin, np.ufunc) and function is not math.remainder else function


def _whole(rounding: Any) -> Any:
    """`math` rounds to an integer, whose zero has no sign."""

    def rounded(x: float) -> float:
        return rounding(x) + 0.0

    return register_jitable(forceinline=True)(rounded)


def _log(x: float, base: float | None = None) -> float:
    return np.log(x) if base is None else np.log(x) / np.log(base)


def numpy_dialect(function: Any) -> Any:
    """Gives infinity or NaN where `math` would raise."""
    if function is math.log:
        return _log
    return _numpy_twin(function)


@register_jitable(forceinline=True)
def _first_least(first: float, *others: float) -> float:
    for other in others:
        first = other if other < first else first
    return first


@register_jitable(forceinline=True)
def _first_greatest(first: float, *others: float) -> float:
    for other in others:
        first = other if other > first else first
    return first


@register_jitable(forceinline=True)
def _clip(x: float, low: float, high: float) -> float:
    return np.minimum(np.maximum(x, low), high)


_COMPILED = {
    np.clip: _clip,  # Numba's own takes only arrays
    np.exp: elementary.exp,
    np.log: elementary.log,
    np.sin: elementary.sin,
    np.cos: elementary.cos,
    np.tanh: elementary.tanh,
    np.power: elementary.power,
    min: _first_least,  # Numba's own treat NaN unlike Python's
    max: _first_greatest,
    math.ceil: _whole(np.ceil),
    math.floor: _whole(np.floor),
    math.trunc: _whole(np.trunc),
}


def compiled_dialect(function: Any) -> Any:
    """Vectorises, and keeps `floor` a float where Numba would wrap it in an integer."""
    twin = _numpy_twin(function)
    return _COMPILED.get(function) or _COMPILED.get(twin, twin)
