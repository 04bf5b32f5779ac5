"""Notes on a fit's outliers, time columns and overfitting, for the command and the page."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gp.engine.genome import Floats
from gp.reports.formatting import listed, share

_MIN_FALL = 0.05  # of R², if the unexplained share also grows by `_GROWTH`
_GROWTH = 3.0
_LARGE_FALL = 0.25


def on_outliers(rows: Sequence[Any], dropped: bool) -> str:
    which = f"{'row' if len(rows) == 1 else 'rows'} {listed(rows, 20)}"
    fate = "Left out of the fit" if dropped else "Kept in the fit"
    return f"{fate}, and outliers under a formula that fits all the others: {which}."


def on_time_scales(scales: Mapping[str, str]) -> list[str]:
    return [f"Column {name!r} counts {scale}." for name, scale in scales.items()]


def on_held_out(fitted: float, actual: Floats, predicted: Floats, rows: Any) -> list[str]:
    """A warning if the R² on held-out rows, labelled `rows`, is far below the `fitted` R²."""

    def is_far_below(held_out: float) -> bool:
        fall = fitted - held_out
        grown = 1 - held_out > _GROWTH * (1 - fitted)
        return bool(np.isnan(held_out) or fall > (_MIN_FALL if grown else _LARGE_FALL))

    if not np.ptp(actual) or not is_far_below(whole := r_squared(actual, predicted)):
        return []
    start = (
        f"The held-out R² is {'far below the fitted one' if np.isfinite(whole) else 'undefined'}"
    )
    worst = int(np.abs(actual - predicted).argmax())  # a NaN counts as the largest
    others = np.arange(len(actual)) != worst
    if is_far_below(rest := r_squared(actual[others], predicted[others])):
        return [f"{start}, so do not trust the formula on new rows."]
    return [f"{start} because of row {rows[worst]} alone; without it, R² is {share(rest)}."]


def r_squared(actual: Floats, predicted: Floats) -> float:
    unit = abs(actual).max() or 1.0  # so that no square overflows
    with np.errstate(all="ignore"):
        return float(1 - np.square((actual - predicted) / unit).mean() / np.var(actual / unit))
