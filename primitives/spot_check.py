"""Compares a compiled loop with Python's, to catch integers that wrap or lose digits inside it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from primitives.loops import raise_failure
from primitives.vectorising import LARGEST_COMPILED_INTEGER

_TRIALS = 64
_PROBES = (0.0, 1.0, -1.0, 0.37, 2.0, -2.6, 23.0, 70.5)
_WHOLE_PROBES = (0, 1, -1, 2, 3, -7, 23, 70, 1001, LARGEST_COMPILED_INTEGER - 1)


def agree(compiled: Any, plain: Any, takes: Sequence[type], *, whole: bool) -> bool:
    """Whether two float64 loops give the same results, exactly if `whole`, or both raise."""
    rng = np.random.default_rng(0)
    probes = [np.array(_WHOLE_PROBES if kind is int else _PROBES, np.float64) for kind in takes]
    for _ in range(_TRIALS):
        cells = [rng.choice(each, 1) for each in probes]
        first, second = _try_once(compiled, cells), _try_once(plain, cells)
        if first is None or second is None:
            if first is not second:
                return False
        elif not np.isclose(first, second, 0 if whole else 1e-6, 1e-9, equal_nan=True):
            return False
    return True


def _try_once(loop: Any, cells: list[Any]) -> float | None:
    """The loop's result for one row, or None if it raises."""
    out = np.empty(1)
    operands = np.array([column.ctypes.data for column in (out, *cells)], np.int64)
    loop(np.ctypeslib.as_ctypes(operands), 1)
    try:
        raise_failure()
    except Exception:
        return None
    return out.item()
