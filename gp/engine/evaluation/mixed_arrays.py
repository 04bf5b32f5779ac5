"""Detects a bool that NumPy or Numba cast to a number, in the array that a constraint returns.

`np.array([weight - 30, x > 2])` arrives as numbers, in which True is 1 and so counts as a
violation. The values alone cannot tell that from a count of 0 or 1. So the function is called once
more, as plain Python, while NumPy's constructors are patched to record the types they are given.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from numba.extending import is_jitted

from gp.engine.evaluation.fitness import Scorer, batch
from gp.engine.genome import Floats, Genes, Genome

_CONSTRUCTORS = "array asarray stack column_stack hstack vstack concatenate append".split()  # noqa: SIM905
_ALLOCATORS = ["zeros", "empty"]

_patch_lock = threading.RLock()


def bool_flags(values: Any) -> frozenset[bool]:
    """`isinstance(x, bool)` for every `x` in nested sequences and arrays, as a set."""
    if not isinstance(values, list | tuple):
        values = np.asarray(values)
        if values.dtype != object:
            return frozenset([values.dtype == np.bool_] if values.size else [])
        values = values.ravel()
    kinds = set(map(type, values))
    if all(issubclass(kind, list | tuple) for kind in kinds) and kinds:
        return bool_flags([each for row in values for each in row])
    if any(issubclass(kind, list | tuple) or _is_array(kind) for kind in kinds):
        return frozenset().union(*map(_are_truths_in, values))
    return frozenset(kind in (bool, np.bool_) for kind in kinds)


def _is_array(kind: type) -> bool:
    return hasattr(kind, "__array__") and not issubclass(kind, np.generic)


def _are_truths_in(value: Any) -> frozenset[bool]:
    listed = isinstance(value, list | tuple) or _is_array(type(value))
    return bool_flags(value if listed else [value])


def cast_bool_columns(scorer: Scorer, table: Floats, genes: Genes, genome: Genome) -> list[int]:
    """If the constraint mixes bools with numbers, the columns that hold only 0 and 1."""
    binary = ((table == 0) | (table == 1)).all(axis=0)
    if table.shape[1] > 1 and binary.any() and _mixes_types(scorer, genes, genome):
        return np.flatnonzero(binary).tolist()
    return []


def _mixes_types(scorer: Scorer, genes: Genes, genome: Genome) -> bool:
    """Whether the function is seen to put bools among numbers."""
    function: Any = getattr(scorer, "function", None)
    if is_jitted(function):
        function, argument = function.py_func, genome.batch(genes[:1].copy())[0]
    elif isinstance(scorer, batch):
        argument = genome.batch(genes.copy())
    else:
        argument = genome.unpack(genes[:1])[0]
    spy = _Spy()
    try:
        with _patch_lock, spy.patching(getattr(function, "__globals__", {})):
            returned = function(argument)
    except Exception:  # it runs only compiled
        return False
    filled = (returned, getattr(returned, "base", None))
    given_bools = any(getattr(each, "given_bools", False) for each in filled)
    return spy.mixed or given_bools or len(bool_flags(returned)) > 1


class _SpyArray(np.ndarray):
    given_bools = False

    def __setitem__(self, index: Any, value: Any) -> None:
        self.given_bools |= True in bool_flags([value])
        super().__setitem__(index, value)


class _Indexer:
    """Replaces `np.r_` or `np.c_`."""

    def __init__(self, join: Any) -> None:
        self._join = join

    def __getitem__(self, parts: Any) -> Any:
        return self._join(parts)


class _Spy:
    """Records whether this thread joins bools and numbers into one array."""

    def __init__(self) -> None:
        self.mixed = False
        self._thread: int | None = threading.get_ident()

    @contextmanager
    def patching(self, imported: dict[str, Any]) -> Iterator[None]:
        """Patch NumPy's constructors, and any that the function's module has imported by name."""
        from unittest.mock import patch

        real = {name: getattr(np, name) for name in (*_CONSTRUCTORS, *_ALLOCATORS, "r_", "c_")}
        patches: dict[str, Any] = {
            name: _Indexer(partial(self._call, name, each.__getitem__))
            if name.endswith("_")
            else partial(self._call, name, each)
            for name, each in real.items()
        }
        own = {name: patches[name] for name in real if imported.get(name) is real[name]}
        try:
            imported |= own
            with patch.multiple(np, **patches):
                yield
        finally:
            imported |= {name: real[name] for name in own}
            self._thread = None

    def _call(self, name: str, real: Any, *arguments: Any, **options: Any) -> Any:
        result = real(*arguments, **options)
        if threading.get_ident() != self._thread:
            return result
        if name in _ALLOCATORS:
            return result.view(_SpyArray)
        thread, self._thread = self._thread, None  # looking at the parts calls NumPy too
        self.mixed |= len(bool_flags(arguments[: 2 if name == "append" else 1])) > 1
        self._thread = thread
        return result
