"""The rows that a fit learns from, checked."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import column_or_1d

from gp.engine.genome import Floats
from gp.estimators.frames import Table, as_pandas, as_table, require_finite_rows, row_name
from gp.estimators.inputs import Inputs, stray
from gp.formulas.dataset import relative
from gp.formulas.table import require_resolved, require_unmasked

_LARGEST_TARGET = 1e150  # its square must be finite
_MIN_RANGE = 1e-140  # of the target; the squares of small misses must not round to 0


class Training(NamedTuple):
    """Without the rows of zero weight."""

    inputs: Inputs
    columns: Floats
    target: NDArray[Any]
    weights: Floats
    kept: NDArray[np.bool_]
    table: Table
    """The rows as they were given, for naming one in a message."""


def training_rows(
    X: Any, y: Any, sample_weight: Any, inputs: Inputs | None = None, groups: Any = None
) -> Training:
    """`inputs` are those of an earlier fit that this one goes on from."""
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None")
    X = as_pandas(X)
    table = as_table(X)
    weights = (
        np.ones(len(table))
        if sample_weight is None
        else per_row("sample_weight", sample_weight, len(table))
    )
    if not (kept := weights > 0).any():
        raise ValueError(
            "sample_weight is zero in every row; at least one weight must be above zero"
        )
    target = kept_target(y, kept, table)
    used = table if kept.all() else table[kept]
    inputs = inputs or Inputs.of(used, isinstance(X, pd.DataFrame), groups)
    return Training(
        inputs,
        _encoded(inputs, table, used, kept),
        target,
        relative(weights[kept]),
        kept,
        used,
    )


def kept_target(y: Any, kept: NDArray[np.bool_], table: Any, name: str = "y") -> NDArray[Any]:
    require_unmasked(y, name)
    is_plain = type(y) in (np.ndarray, pd.Series) and y.ndim == 1 and y.dtype == np.float64
    target = np.asarray(y) if is_plain else column_or_1d(y, warn=True)  # which is slow
    if len(target) != len(kept):
        raise ValueError(
            f"X and y have inconsistent numbers of samples: {len(kept)} and {len(target)}"
        )
    numbers = target if target.dtype.kind == "f" else np.where(pd.isna(target), np.nan, 0)
    require_finite_rows(np.where(kept, numbers, 0), name, table)
    return target[kept]


def _encoded(inputs: Inputs, table: Table, used: Table, kept: NDArray[np.bool_]) -> Floats:
    try:
        return inputs.encoded(used)
    except ValueError:
        # Again with a kept row in place of each dropped one, so the error counts rows as X does.
        rows = np.where(kept, np.arange(len(kept)), len(kept) - 1 - kept[::-1].argmax())
        inputs.encoded(table.iloc[rows] if isinstance(table, pd.DataFrame) else table[rows])
        raise


def per_row(name: str, values: Any, rows: int) -> Floats:
    """A finite number of at least 0 for each row. One number stands for all."""
    if isinstance(values, str):
        raise ValueError(
            f"{name} must be numbers, not {values!r}; for a column, pass {name}=table[{values!r}]"
        )
    require_unmasked(values, name)
    try:
        array = np.asarray(np.full(rows, values) if np.isscalar(values) else values, np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must hold numbers, but {stray(values, values)}") from None
    if array.shape != (rows,):
        raise ValueError(
            f"{name} must have one value for each of {rows} rows, not the shape {array.shape}"
        )
    require_finite_rows(array, name, values)
    if array.min() < 0:
        row = row_name(values, array.argmin())
        raise ValueError(f"{name} must not be negative, but row {row} has {array.min()}")
    return array


def numeric_target(target: NDArray[Any], table: Any = None) -> Floats:
    if target.dtype.kind in "mM":
        raise ValueError(f"y must hold numbers, not {target.dtype}")
    try:
        numbers = target.astype(np.float64, copy=False)
    except (TypeError, ValueError):
        raise ValueError(
            f"y must hold numbers, but {stray(target, table)}, or use SymbolicClassifier for labels"
        ) from None
    require_finite_rows(numbers, "y", table)
    if abs(numbers[row := int(np.abs(numbers).argmax())]) > _LARGEST_TARGET:
        raise ValueError(
            f"y must be at most {_LARGEST_TARGET:g} in size, but row {row_name(table, row)} has "
            f"{numbers[row]:g}; rescale y, or drop the row if that marks a gap"
        )
    require_resolved(target, "y")
    if 0 < np.ptp(numbers) < _MIN_RANGE:
        raise ValueError(
            f"y must vary by at least {_MIN_RANGE:g} or not at all, but varies by "
            f"{np.ptp(numbers):g}; rescale y"
        )
    return numbers
