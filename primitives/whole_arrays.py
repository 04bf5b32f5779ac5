"""Finds the functions that were written for whole arrays, but have no annotation to say so.

Applied to each element in turn, `x - np.mean(x)` would give zeros and no error.
"""

import inspect
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from numbers import Real
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from primitives.purity import instructions, is_maths, look_up, outside_names

_ARRAY_LIBRARIES = {"numpy", "scipy", "pandas"}
_ROWS = 128
_RANGES = (0.1, 0.9), (-3.0, 3.0)


def needs_whole_arrays(function: Any, arity: int) -> bool:
    """Whether what it gives for an element of an array depends on the other elements."""
    if not arity or _is_annotated(function) or not _may_be_tried(function):
        return False
    rng = np.random.default_rng(0)
    tables = (rng.uniform(low, high, (arity, _ROWS)) for low, high in _RANGES)
    return any(_mixes_rows(function, table) for table in tables)


def _mixes_rows(function: Any, columns: NDArray[np.float64]) -> bool:
    whole, again = (_attempt(lambda: function(*columns.copy())) for _ in range(2))
    if whole is None or again is None or not _alike(whole, again):
        return False
    if whole.ndim == 0 and _gathers(function):  # np.mean([a, b]) is meant for numbers
        return False
    rows = np.hsplit(columns, _ROWS)
    apart = _attempt(lambda: np.hstack([function(*row) for row in rows]))
    return apart is None or not _alike(whole, apart)


def _attempt(call: Callable[[], Any]) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            return np.asarray(call(), float)
    except Exception:
        return None


def _alike(first: Any, second: Any) -> bool:
    fits = first.shape in (second.shape, ())
    return fits and np.allclose(first, second, equal_nan=True)


def _is_annotated(function: Any) -> bool:
    annotated = inspect.get_annotations(function) if isinstance(function, FunctionType) else {}
    return bool(annotated.keys() - {"return"})


def _gathers(function: Any) -> bool:
    """Whether it makes a list or a tuple."""
    steps = instructions(function.__code__) if isinstance(function, FunctionType) else ()
    return any(step.opname in ("BUILD_LIST", "BUILD_TUPLE") for step in steps)


def _may_be_tried(function: Any) -> bool:
    """One that may keep a state should see only real calls, unless it uses a function of arrays."""
    used = set(_packages(function, set()))
    return "random" not in used and bool(not used or used & _ARRAY_LIBRARIES)


def _packages(value: Any, seen: set[FunctionType]) -> Iterator[str]:
    """The packages of all that it uses, at any depth, but for numbers and plain arithmetic."""
    value = getattr(value, "py_func", value)
    if isinstance(value, Real) or is_maths(value):
        return
    owner = getattr(value, "__self__", value)
    module = getattr(value, "__module__", None) or type(owner).__module__
    path = (value.__name__ if isinstance(value, ModuleType) else module).split(".")
    if isinstance(value, partial):
        yield from _packages(value.func, seen)
    elif isinstance(value, FunctionType) and path[0] not in _ARRAY_LIBRARIES:
        if value not in seen:
            seen.add(value)
            for each in _used_by(value):
                yield from _packages(each, seen)
    elif value is not sum and value is not sorted:
        yield "random" if "random" in path else path[0]
        method = getattr(value, "__func__", type(value).__call__)
        if isinstance(method, FunctionType):
            yield from _packages(method, seen)


def _used_by(function: FunctionType) -> Iterator[Any]:
    """What it reads from outside; of a module, the members that it names."""
    outside = outside_names(function)
    for step, following in pairwise(instructions(function.__code__)):
        if step.opname in ("LOAD_GLOBAL", "LOAD_DEREF") and step.argval in outside:
            value = look_up(function, step.argval)
            is_module = isinstance(value, ModuleType)
            yield getattr(value, str(following.argval), value) if is_module else value
        elif step.opname == "IMPORT_NAME":
            yield ModuleType(step.argval)
        elif step.opname in ("STORE_GLOBAL", "STORE_DEREF") and step.argval in outside:
            yield function.__globals__  # a state
