"""Arrays and the frames of pandas, polars and Arrow as one kind of table, and naming its rows."""

from collections.abc import Mapping
from functools import partial
from typing import Any, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from sklearn.utils import check_array

from gp.formulas.table import require_finite, require_unmasked

Table: TypeAlias = pd.DataFrame | NDArray[Any]


def as_pandas(X: Any, wanted: frozenset[str] = frozenset()) -> Any:
    """Another library's frame as a DataFrame, with only the `wanted` columns if it has them all.

    Anything else is returned as it is.
    """
    if isinstance(X, pd.DataFrame | np.ndarray):
        return X
    frame = nw.from_native(pa.table(X) if isinstance(X, pa.RecordBatch) else X, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError(f"X must hold its rows, which a lazy {type(X).__name__} does not yet")
    if not isinstance(frame, nw.DataFrame):
        return X
    if wanted and wanted <= set(frame.columns):
        frame = frame[:, [name for name in frame.columns if name in wanted]]
    return frame.to_pandas()


def as_table(X: Any) -> Table:
    """A DataFrame, or a 2-D array of numbers. Neither is copied."""
    first = X[0] if isinstance(X, list) and X else X
    if isinstance(first, Mapping) and not hasattr(first, "shape"):  # as a sparse matrix may be
        raise TypeError(
            f"X must be a DataFrame or an array, not a {type(X).__name__} of names and values; "
            "pass pd.DataFrame(X), or pd.DataFrame([X]) for a dict of one row"
        )
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype == float:
        return X  # scikit-learn's check takes a tenth of a curve fit
    if not isinstance(X, pd.DataFrame):
        require_unmasked(X, "X")
        array = check_array(X, dtype=None, ensure_all_finite=False, input_name="X")
        return array if array.dtype.kind in "biuf" else pd.DataFrame(array)
    if X.empty:
        raise ValueError(f"X must have at least 1 sample and 1 feature, but its shape is {X.shape}")
    return X


def column_names(table: Table) -> list[str]:
    """A label that is no text, or an array's position, gets an x before it."""
    labels = table.columns.tolist() if isinstance(table, pd.DataFrame) else range(table.shape[1])
    return [str(label) if isinstance(label, str) else f"x{label}" for label in labels]


def row_name(table: Any, position: int | np.integer[Any]) -> str:
    """The position, and the label too if `table` is from pandas and calls the row otherwise."""
    if isinstance(table, pd.DataFrame | pd.Series) and position < len(table):
        label = table.index[[position]].tolist()[0]
        if str(label) != str(position):
            return f"{position} (index label {label!r})"
    return str(position)


def require_finite_rows(values: NDArray[Any], name: str, table: Any) -> None:
    """`require_finite`, with the row named as in `table`."""
    require_finite(values, name, partial(row_name, table))
