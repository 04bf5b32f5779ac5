"""Finding a truth value that NumPy or Numba made a number of, in a constraint's array.

`np.array([weight - 30, x > 2])` arrives as numbers, in which True is 1 and so counts as broken.
The values alone cannot tell that from a true count of 0 or 1. So the function is called once more,
as plain Python, with a NumPy that notes what goes into its arrays.
"""

from collections.abc import Callable
from functools import partial
from types import FunctionType
from typing import Any

import numpy as np
from numba.extending import is_jitted

from gp.engine.fitness import Evaluator, batch
from gp.engine.genome import Floats, Genes, Genome

_JOINING = (
    "array",
    "asarray",
    "stack",
    "column_stack",
    "hstack",
    "vstack",
    "concatenate",
    "append",
)
_BLANK = ("zeros", "empty")
_ARITHMETIC = ("maximum", "clip", "abs", "where")
_LEAST_ROWS = 10  # among fewer, any small count may happen to be only 0 and 1


def are_truths(values: Any) -> frozenset[bool]:
    """True if there are truth values among these, False if there are others."""
    if not isinstance(values, list | tuple):
        values = np.asarray(values)
        if values.dtype != object:
            return frozenset([values.dtype == np.bool_] if values.size else [])
        values = values.ravel()
    kinds = set(map(type, values))
    if all(issubclass(kind, list | tuple) for kind in kinds) and kinds:
        return are_truths([each for row in values for each in row])
    if any(issubclass(kind, list | tuple) or _is_array(kind) for kind in kinds):
        return frozenset().union(*map(_are_truths_in, values))
    return frozenset(kind in (bool, np.bool_) for kind in kinds)


def _is_array(kind: type) -> bool:
    return hasattr(kind, "__array__") and not issubclass(kind, np.generic)


def _are_truths_in(value: Any) -> frozenset[bool]:
    listed = isinstance(value, list | tuple) or _is_array(type(value))
    return are_truths(value if listed else [value])


def hidden_truth(evaluator: Evaluator, table: Floats, genes: Genes, genome: Genome) -> list[int]:
    """The columns of a constraint's values that are, or cannot be told from, truth values."""
    binary = ((table == 0) | (table == 1)).all(axis=0)
    if table.shape[1] == 1 or not binary.any():
        return []
    mixes = _mixes_kinds(evaluator, genes, genome)
    if mixes is None and len(table) >= _LEAST_ROWS and not binary.all():
        return np.flatnonzero(binary & table.any(axis=0) & ~table.all(axis=0)).tolist()
    return np.flatnonzero(binary).tolist() if mixes else []


def _mixes_kinds(evaluator: Evaluator, genes: Genes, genome: Genome) -> bool | None:
    """Whether the function puts truth values among numbers; `None` if that cannot be seen."""
    function: Any = getattr(evaluator, "function", None)
    if is_jitted(function):
        function, argument = function.py_func, genome.batch(genes[:1].copy())[0]
    elif isinstance(evaluator, batch):
        argument = genome.batch(genes.copy())
    else:
        argument = genome.unpack(genes[:1])[0]
    watched = _WatchedNumPy()
    try:
        returned = _with_numpy(function, watched)(argument)
    except Exception:  # it needs the real NumPy, or runs only compiled
        return None
    if watched.joined_kinds or len(are_truths(returned)) > 1:
        return True
    for made in watched.results:
        if made is returned or made is getattr(returned, "base", None):
            return isinstance(made, _WatchedArray) and made.given_truths
    return False if isinstance(returned, list | tuple) else None


def _with_numpy(function: Any, stand_in: Any) -> Callable[[Any], Any]:
    """A copy of the function, for which and for whose module's others `stand_in` is NumPy."""
    if isinstance(function, partial):
        return partial(_with_numpy(function.func, stand_in), *function.args, **function.keywords)
    if not isinstance(function, FunctionType):
        return function
    names: dict[str, Any] = {}

    def rebound(value: Any) -> Any:
        if not (isinstance(value, FunctionType) and value.__globals__ is function.__globals__):
            return stand_in if value is np else value
        copy = FunctionType(value.__code__, names, None, value.__defaults__, value.__closure__)
        copy.__kwdefaults__ = value.__kwdefaults__
        return copy

    names |= {name: rebound(value) for name, value in function.__globals__.items()}
    return rebound(function)


class _WatchedArray(np.ndarray):
    given_truths = False

    def __setitem__(self, index: Any, value: Any) -> None:
        self.given_truths |= True in are_truths([value])
        super().__setitem__(index, value)


class _WatchedNumPy:
    def __init__(self) -> None:
        self.joined_kinds = False
        self.results: list[Any] = []

    def __getattr__(self, name: str) -> Any:
        watched = name in _JOINING + _BLANK + _ARITHMETIC
        return partial(self._call, name) if watched else getattr(np, name)

    def _call(self, name: str, *arguments: Any, **options: Any) -> Any:
        if name in _JOINING:
            parts = arguments[: 2 if name == "append" else 1]
            self.joined_kinds |= len(are_truths(parts)) > 1
        result = getattr(np, name)(*arguments, **options)
        self.results.append(result.view(_WatchedArray) if name in _BLANK else result)
        return self.results[-1]
