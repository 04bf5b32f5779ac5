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

from primitives.compiler.bytecode import (
    NONLOCAL_LOADS,
    instructions,
    nonlocal_names,
    resolve,
    unjitted,
)
from primitives.compiler.purity import is_maths

_ARRAY_LIBRARIES = {"numpy", "scipy", "pandas"}
_ROWS = 2048  # more than a window over a series is likely to span
_COMPARED = 64  # the last rows, which are also tried one by one


def needs_whole_arrays(function: Any, arity: int) -> bool:
    """Whether what it gives for an element of an array depends on the other elements."""
    if not arity or _is_annotated(function) or not _is_safe_to_probe(function):
        return False
    return any(_mixes_rows(function, table) for table in _probe_tables(arity))


def _probe_tables(arity: int) -> Iterator[NDArray[np.float64]]:
    """Made-up columns: of fractions, of both signs, with outliers, and with gaps."""
    rng = np.random.default_rng(0)
    yield rng.uniform(0.1, 0.9, (arity, _ROWS))
    for odd in ([], [-500.0, 400.0], [np.nan, np.inf, 0.0], [np.nan]):
        table = rng.uniform(-3.0, 3.0, (arity, _ROWS))
        for column in table:
            column[-rng.choice(np.arange(2, _COMPARED - 2), len(odd), replace=False)] = odd
        yield table


def _mixes_rows(function: Any, columns: NDArray[np.float64]) -> bool:
    whole, again = (_attempt(lambda: function(*columns.copy())) for _ in range(2))
    if whole is None or again is None or not _are_close(whole, again):
        return False
    if whole.ndim == 0 and _packs_scalars(function):  # np.mean([a, b]) is meant for numbers
        return False
    last = columns[:, -_COMPARED:]
    apart = _attempt(lambda: np.hstack([function(*row) for row in np.hsplit(last, _COMPARED)]))
    if apart is not None and _are_close(
        whole[-_COMPARED:] if whole.shape == (_ROWS,) else whole, apart
    ):
        return False
    # Neither np.dot(a, b) nor np.sort([a, b])[0] is written to give a result for each row.
    return not ((whole.ndim == 0 or _packs_scalars(function)) and _suits_scalars(function, last))


def _suits_scalars(function: Any, columns: NDArray[np.float64]) -> bool:
    """Whether, on scalars, it is not affine in one argument, as a mean or a spread would be."""
    results = _attempt(lambda: [function(*row) for row in columns.T.tolist()])
    if results is None or results.ndim != 1:
        return False
    with np.errstate(all="ignore"):
        lines = (
            results[0] + (results[1] - results[0]) * (x - x[0]) / (x[1] - x[0]) for x in columns
        )
        return not any(_are_close(line, results) for line in lines)


def _attempt(call: Callable[[], Any]) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            return np.asarray(call(), float)
    except Exception:
        return None


def _are_close(first: Any, second: Any) -> bool:
    fits = first.shape in (second.shape, ())
    return fits and np.allclose(first, second, equal_nan=True)


def _is_annotated(function: Any) -> bool:
    annotated = inspect.get_annotations(function) if isinstance(function, FunctionType) else {}
    return bool(annotated.keys() - {"return"})


def _packs_scalars(function: Any) -> bool:
    """Whether it builds a list or a tuple and passes no `axis`, as code for scalars does."""
    if not isinstance(function, FunctionType):
        return False
    code = function.__code__
    has_axis = any(isinstance(each, tuple) and "axis" in each for each in code.co_consts)
    return not has_axis and any(
        s.opname in ("BUILD_LIST", "BUILD_TUPLE") for s in instructions(code)
    )


def _is_safe_to_probe(function: Any) -> bool:
    """False if trial calls might disturb its state, unless it also uses an array library."""
    used = set(_packages(function, set()))
    return "random" not in used and bool(not used or used & _ARRAY_LIBRARIES)


def _packages(value: Any, seen: set[FunctionType]) -> Iterator[str]:
    """The packages of all that it uses, at any depth, but for numbers and plain arithmetic."""
    value = unjitted(value)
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
    outside = nonlocal_names(function)
    for step, following in pairwise(instructions(function.__code__)):
        if step.opname in NONLOCAL_LOADS and step.argval in outside:
            value = resolve(function, step.argval)
            is_module = isinstance(value, ModuleType)
            yield getattr(value, str(following.argval), value) if is_module else value
        elif step.opname == "IMPORT_NAME":
            yield ModuleType(step.argval)
        elif step.opname in ("STORE_GLOBAL", "STORE_DEREF") and step.argval in outside:
            yield function.__globals__  # it keeps state
