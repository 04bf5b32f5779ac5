"""Runs a compiled or traced function beside the Python one, to catch what analysis cannot.

Python's integers do not wrap or round, its powers may be complex, and its truth values add up.
"""

import math
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from primitives.compiler.loops import raise_failure
from primitives.compiler.vectorising import LARGEST_COMPILED_INTEGER

_MAX_TRIALS = 200
_PROBES = (0.0, 1.0, -1.0, 0.37, -0.6, 2.0, -2.6, 23.0, 70.5, -1234.5, 1e-17)
_PROBES_NOT_FINITE = (math.inf, math.nan)
_INTEGER_PROBES = (0, 1, -1, 2, 3, -7, 23, 70, 1001, LARGEST_COMPILED_INTEGER - 1)


def sample_inputs(takes: Sequence[type], has_loops: bool) -> NDArray[np.float64]:
    """A row of arguments for each trial. A function with loops might not end on an infinity."""
    reals = _PROBES if has_loops else _PROBES + _PROBES_NOT_FINITE
    probes = [_INTEGER_PROBES if kind is int else reals for kind in takes]
    if math.prod(map(len, probes)) <= _MAX_TRIALS:
        return np.array(list(product(*probes)), float)
    rng = np.random.default_rng(0)
    return np.column_stack([rng.choice(each, _MAX_TRIALS) for each in probes]).astype(float)


def are_close(first: Any, second: Any, exact: bool = False) -> bool:
    return np.allclose(first, second, 0 if exact else 1e-6, 1e-9, equal_nan=True)


def loops_agree(compiled: Any, reference: Any, points: NDArray[np.float64], *, exact: bool) -> bool:
    """Whether two float64 loops give the same results, bit for bit if `exact`, or both raise."""
    found, wanted = ([_try_once(loop, point) for point in points] for loop in (compiled, reference))
    raise_alike = [each is None for each in found] == [each is None for each in wanted]
    return raise_alike and are_close(np.array(found, float), np.array(wanted, float), exact)


def _try_once(loop: Any, point: NDArray[np.float64]) -> float | None:
    """The loop's result for one row, or None if it raises."""
    cells = np.append(0.0, point)
    operands = cells.ctypes.data + cells.itemsize * np.arange(len(cells), dtype=np.int64)
    loop(np.ctypeslib.as_ctypes(operands), 1)
    try:
        raise_failure()
    except Exception:
        return None
    return cells.item(0)
