"""A table of numbers, checked and laid out for the kernels."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gp.trees.tape import aligned_rows

_COPIED_ROWS = 4096  # transposed at a time, which stays in the cache


def require_finite(
    values: NDArray[Any], name: str, row_name: Callable[[int], object] = str
) -> None:
    if not np.isfinite(values).all():
        row = int(np.argmin(np.isfinite(values)))
        found = "NaN" if np.isnan(values[row]) else "infinity"
        raise ValueError(f"{name} has {found} in row {row_name(row)}; drop or fill such rows")


def as_columns(X: NDArray[Any], names: Sequence[str], dtype: Any = np.float64) -> NDArray[Any]:
    """A copy with one contiguous, aligned row for each of X's columns, all of them finite."""
    columns = aligned_rows(X.shape[1], len(X), np.empty(0, dtype))[:, : len(X)]
    for start in range(0, len(X), _COPIED_ROWS):
        columns[:, start : start + _COPIED_ROWS] = X[start : start + _COPIED_ROWS].T
    for column, name in zip(columns, names, strict=True):
        require_finite(column, f"column {name!r}")
    return columns
