"""Finding a truth value that NumPy or Numba made a number of, in a constraint's array.

`np.array([weight - 30, x > 2])` arrives as numbers, in which True is 1 and so counts as broken.
The values alone cannot tell that from a true count of 0 or 1. So the function is called once more,
as plain Python, while NumPy's constructors note what goes into their arrays.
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

_JOINING = "array asarray stack column_stack hstack vstack concatenate append".split()  # noqa: SIM905
_BLANK = ["zeros", "empty"]

_one_at_a_time = threading.RLock()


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


def hidden_truth(scorer: Scorer, table: Floats, genes: Genes, genome: Genome) -> list[int]:
    """The columns of a constraint's values that may have been truth values, if any was."""
    binary = ((table == 0) | (table == 1)).all(axis=0)
    if table.shape[1] > 1 and binary.any() and _mixes_kinds(scorer, genes, genome):
        return np.flatnonzero(binary).tolist()
    return []


def _mixes_kinds(scorer: Scorer, genes: Genes, genome: Genome) -> bool:
    """Whether the function is seen to put truth values among numbers."""
    function: Any = getattr(scorer, "function", None)
    if is_jitted(function):
        function, argument = function.py_func, genome.batch(genes[:1].copy())[0]
    elif isinstance(scorer, batch):
        argument = genome.batch(genes.copy())
    else:
        argument = genome.unpack(genes[:1])[0]
    watch = _Watch()
    try:
        with _one_at_a_time, watch.in_numpy(getattr(function, "__globals__", {})):
            returned = function(argument)
    except Exception:  # it runs only compiled
        return False
    filled = (returned, getattr(returned, "base", None))
    given_truths = any(getattr(each, "given_truths", False) for each in filled)
    return watch.joined_kinds or given_truths or len(are_truths(returned)) > 1


class _WatchedArray(np.ndarray):
    given_truths = False

    def __setitem__(self, index: Any, value: Any) -> None:
        self.given_truths |= True in are_truths([value])
        super().__setitem__(index, value)


class _Joiner:
    """Stands in for `np.r_` or `np.c_`."""

    def __init__(self, join: Any) -> None:
        self._join = join

    def __getitem__(self, parts: Any) -> Any:
        return self._join(parts)


class _Watch:
    def __init__(self) -> None:
        self.joined_kinds = False
        self._thread: int | None = threading.get_ident()

    @contextmanager
    def in_numpy(self, imported: dict[str, Any]) -> Iterator[None]:
        """Put stand-ins in NumPy, and among the names that the function's module has imported."""
        from unittest.mock import patch

        real = {name: getattr(np, name) for name in (*_JOINING, *_BLANK, "r_", "c_")}
        stand_ins: dict[str, Any] = {
            name: _Joiner(partial(self._call, name, each.__getitem__))
            if name.endswith("_")
            else partial(self._call, name, each)
            for name, each in real.items()
        }
        own = {name: stand_ins[name] for name in real if imported.get(name) is real[name]}
        try:
            imported |= own
            with patch.multiple(np, **stand_ins):
                yield
        finally:
            imported |= {name: real[name] for name in own}
            self._thread = None

    def _call(self, name: str, real: Any, *arguments: Any, **options: Any) -> Any:
        result = real(*arguments, **options)
        if threading.get_ident() != self._thread:
            return result
        if name in _BLANK:
            return result.view(_WatchedArray)
        thread, self._thread = self._thread, None  # looking at the parts calls NumPy too
        self.joined_kinds |= len(are_truths(arguments[: 2 if name == "append" else 1])) > 1
        self._thread = thread
        return result
