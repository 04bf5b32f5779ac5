"""A table of numbers, checked and laid out for the kernels."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gp.trees.evaluation.tape import aligned_rows

_COPIED_ROWS = 4096  # transposed at a time, which stays in the cache
_EXACT_INTEGERS = 2**53
_MAX_ROUNDING = 1e-6  # of a column's range


def require_finite(
    values: NDArray[Any], name: str, row_name: Callable[[int], object] = str
) -> None:
    if not np.isfinite(values).all():
        row = int(np.argmin(np.isfinite(values)))
        found = "NaN" if np.isnan(values[row]) else "infinity"
        raise ValueError(f"{name} has {found} in row {row_name(row)}; drop or fill such rows")


def require_unmasked(values: Any, name: str) -> None:
    """Converting a masked array would bring back the values under its mask."""
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        row = np.argwhere(np.atleast_1d(values.mask))[0, 0]
        raise ValueError(f"{name} has a masked value in row {row}; drop or fill such rows")


def require_resolved(values: NDArray[Any], name: str) -> None:
    """Refuse whole numbers so large that floats would blur the differences between them."""
    if values.dtype.kind in "iu":
        low, high = int(values.min()), int(values.max())
        size = max(-low, high)
        if size > _EXACT_INTEGERS and 0 < _MAX_ROUNDING * (high - low) < math.ulp(size):
            raise ValueError(
                f"{name} has whole numbers from {low} to {high}, which are too large and too "
                f"close together for floating point; subtract an origin such as {low}"
            )


def as_columns(X: NDArray[Any], names: Sequence[str], dtype: Any = np.float64) -> NDArray[Any]:
    """A copy with one contiguous, aligned row for each of X's columns, all of them finite."""
    columns = aligned_rows(X.shape[1], len(X), np.empty(0, dtype))[:, : len(X)]
    for start in range(0, len(X), _COPIED_ROWS):
        columns[:, start : start + _COPIED_ROWS] = X[start : start + _COPIED_ROWS].T
    for given, column, name in zip(X.T, columns, names, strict=True):
        require_finite(column, f"column {name!r}")
        if X.dtype.kind in "iu" and abs(column[0]) >= _EXACT_INTEGERS / 2:  # else the range is wide
            require_resolved(given, f"column {name!r}")
    return columns
