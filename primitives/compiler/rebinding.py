"""Copies a function with other functions bound to its `math` and NumPy names.

That is how a primitive written once becomes a vectorised loop, a Python call that follows IEEE 754
and a trace of its arithmetic.
"""

import math
from collections.abc import Callable, Mapping
from types import CellType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.extending import register_jitable

from primitives.compiler import elementary
from primitives.compiler.bytecode import instructions, nonlocal_names, resolve, unjitted
from primitives.compiler.purity import analyse, is_maths


def rebind(
    function: Any,
    substitute: Callable[[Any], Any],
    decorate: Callable[[Any], Any] = lambda copy: copy,
    classes: Mapping[type, type] | None = None,
) -> Any:
    """A copy of the function, and of those it calls, with `substitute(f)` for each library `f`.

    `decorate` is applied to each copy, and `classes` maps classes to their replacements.
    """
    copies: dict[FunctionType, Any] = {}

    def convert(value: Any, attributes: set[str]) -> Any:
        value = unjitted(value)
        if classes and isinstance(value, type) and value in classes:
            return classes[value]
        if isinstance(value, ModuleType) and value in (math, np):
            module = ModuleType(value.__name__)
            for name in attributes & vars(value).keys():
                member = getattr(value, name)
                setattr(module, name, substitute(member) if is_maths(member) else member)
            return module
        # Calls are followed within the function's own module, and to any pure function.
        if isinstance(value, FunctionType) and (
            value.__module__ == getattr(function, "__module__", None)
            or analyse(value).obstacle is None
        ):
            return copies[value] if value in copies else copy(value)
        return substitute(value) if is_maths(value) else value

    def copy(original: FunctionType) -> Any:
        copies[original] = original  # a placeholder while a recursive function is being copied
        code = original.__code__
        attributes = {step.argval for step in instructions(code) if isinstance(step.argval, str)}
        names = {
            name: convert(resolve(original, name), attributes) for name in nonlocal_names(original)
        }
        cells = tuple(CellType(names[name]) for name in code.co_freevars)
        scope = {"__name__": original.__module__ or __name__, **names}
        clone = FunctionType(code, scope, None, original.__defaults__, cells)
        clone.__kwdefaults__ = original.__kwdefaults__
        copies[original] = decorate(clone)
        return copies[original]

    return convert(function, set())


def _ufunc_for(function: Any) -> Any:
    """NumPy's version of a function of `math`, if there is one, or else the function."""
    if getattr(function, "__self__", None) is not math:
        return function
    ufunc = getattr(np, function.__name__, None)
    return ufunc if isinstance(ufunc, np.ufunc) and function is not math.remainder else function


def _without_negative_zero(rounding: Any) -> Any:
    """`math` rounds to an integer, whose zero has no sign."""

    def rounded(x: float) -> float:
        return rounding(x) + 0.0

    return register_jitable(forceinline=True)(rounded)


def _log(x: float, base: float | None = None) -> float:
    return np.log(x) if base is None else np.log(x) / np.log(base)


def numpy_version(function: Any) -> Any:
    """A substitute that gives infinity or NaN where `math` would raise."""
    return _log if function is math.log else _ufunc_for(function)


@register_jitable(forceinline=True)
def _python_min(first: float, *others: float) -> float:
    for other in others:
        first = other if other < first else first
    return first


@register_jitable(forceinline=True)
def _python_max(first: float, *others: float) -> float:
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
    min: _python_min,  # Numba's own treat NaN unlike Python's
    max: _python_max,
    math.ceil: _without_negative_zero(np.ceil),
    math.floor: _without_negative_zero(np.floor),
    math.trunc: _without_negative_zero(np.trunc),
}


def compiled_version(function: Any) -> Any:
    """A substitute that vectorises. `floor` stays a float, which cannot overflow."""
    ufunc = _ufunc_for(function)
    return _COMPILED.get(function) or _COMPILED.get(ufunc, ufunc)
