"""Reading data frames (pandas, polars, Arrow) and masked arrays, without importing pandas."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def frame_columns(table: Any) -> dict[str, Any] | None:
    """A data frame's columns by name, as narwhals' series. `None` for anything else."""
    if not hasattr(table, "columns"):
        return None
    import narwhals.stable.v2 as nw  # arrays need not wait for it

    return {str(each.name): each for each in nw.from_native(table, eager_only=True).iter_columns()}


def masked_as_nan(values: Any) -> NDArray[Any]:
    """Like `np.asarray`, but masked entries become NaN instead of the numbers under the mask."""
    return values.astype(float).filled(np.nan) if np.ma.is_masked(values) else np.asarray(values)
