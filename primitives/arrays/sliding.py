"""The rolling operators as kernels, on tables with a row for each day and a column for each series.

As in van Herk's and Gil and Werman's algorithm, one day in every `days` is a pivot, so each window
has exactly one. Running totals go backwards and forwards from it, and a window joins one of each.
The cost does not grow with the window, and nothing is ever subtracted from a total, so no rounding
error, outlier or NaN outlasts its windows.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from primitives.compiler.jit import inner, kernel

Table = NDArray[np.float64]

_LOW_BITS = 26  # half of a float's


@inner
def _extreme(a: float, b: float, is_max: bool) -> float:
    return a if (a != a) | (a > b if is_max else a < b) else b


@inner
def _finite(value: float) -> float:
    """Without -0.0, which would tie with 0.0."""
    return value + 0.0 if abs(value) < np.inf else np.nan


@kernel
def _extremes(is_max: bool, x: Table, days: int, out: Table) -> None:
    series, back, ahead = range(x.shape[1]), np.empty((days, x.shape[1])), np.empty(x.shape[1])
    for pivot in range(days - 1, len(x), days):
        for s in series:
            ahead[s] = back[0, s] = _finite(x[pivot, s])
        for k in range(1, days):
            before, after, row = back[k - 1], back[k], x[pivot - k]
            for s in series:
                after[s] = _extreme(before[s], _finite(row[s]), is_max)
        for k in range(min(days, len(x) - pivot)):
            before, row, result = back[days - 1 - k], x[pivot + k], out[pivot + k]
            for s in series:
                ahead[s] = _extreme(ahead[s], _finite(row[s]), is_max)
                result[s] = _extreme(before[s], ahead[s], is_max)


@inner
def _add_split(x: Table, day: int, before: Table, after: Table) -> None:
    """Sums of the high bits and of the low bits, which are NaN for infinity."""
    for s in range(x.shape[1]):
        value = np.float64(x[day, s])
        high = np.int64(value.view(np.int64) >> _LOW_BITS << _LOW_BITS).view(np.float64)
        after[0, s], after[1, s] = before[0, s] + high, before[1, s] + (value - high)


@kernel
def _sums(averages: bool, x: Table, days: int, out: Table) -> None:
    """Half-length numbers add up exactly, unless their sizes differ by about 2**26 / days.

    So neither their order nor the pivot matters, and a constant window's mean is its value.
    """
    back, ahead = np.zeros((days + 1, 2, x.shape[1])), np.zeros((2, 2, x.shape[1]))
    for pivot in range(days - 1, len(x), days):
        for k in range(days):
            _add_split(x, pivot - k, back[k], back[k + 1])
        b = back[0]
        for k in range(min(days, len(x) - pivot)):
            a, result = back[days - k], out[pivot + k]
            if k:
                _add_split(x, pivot + k, b, ahead[k % 2])
                b = ahead[k % 2]
            for s in range(len(result)):
                high, low = a[0, s] + b[0, s], a[1, s] + b[1, s]
                result[s] = high / days + low / days if averages else high + low


@inner
def _add_moments(x: Table, y: Table, day: int, pivot: int, before: Table, after: Table) -> None:
    """Sums of x and x², and perhaps of y, y² and xy. About the pivot, they hardly cancel."""
    for s in range(x.shape[1]):
        a = x[day, s] - x[pivot, s]
        after[0, s], after[1, s] = before[0, s] + a, before[1, s] + a * a
    for s in range(x.shape[1] if len(after) > 2 else 0):
        a, b = x[day, s] - x[pivot, s], y[day, s] - y[pivot, s]
        after[2, s], after[3, s] = before[2, s] + b, before[3, s] + b * b
        after[4, s] = before[4, s] + a * b


@kernel
def _moments(correlates: bool, x: Table, y: Table, days: int, out: Table) -> None:
    """The correlation of `x` and `y`, or else the standard deviation of `x`."""
    shape, share = (5 if correlates else 2, x.shape[1]), 1 / days
    back, ahead = np.zeros((days, *shape)), np.zeros((2, *shape))
    for pivot in range(days - 1, len(x), days):
        for k in range(1, days):
            _add_moments(x, y, pivot - k, pivot, back[k - 1], back[k])
        for k in range(min(days, len(x) - pivot)):
            a, b, result = back[days - 1 - k], ahead[k % 2], out[pivot + k]
            _add_moments(x, y, pivot + k, pivot, ahead[1 - k % 2] if k else back[0], b)
            for s in range(len(result)):
                result[s] = a[1, s] + b[1, s] - (a[0, s] + b[0, s]) ** 2 * share
            for s in range(0 if correlates else len(result)):
                result[s] = np.sqrt(result[s] / (days - 1))
            for s in range(len(result) if correlates else 0):
                total = a[2, s] + b[2, s]
                squares = a[3, s] + b[3, s] - total**2 * share
                products = a[4, s] + b[4, s] - (a[0, s] + b[0, s]) * total * share
                result[s] = products / (np.sqrt(result[s]) * np.sqrt(squares))


@kernel
def _rank(x: Table, days: int, out: Table) -> None:
    """This one does compare each day with its whole window."""
    for day in range(days - 1, len(x)):
        today, result = x[day], out[day]
        for s in range(len(result)):
            result[s] = 0.5
        for earlier in range(day - days + 1, day + 1):
            row = x[earlier]
            for s in range(len(result)):
                below = 1.0 if row[s] < today[s] else 0.5 if row[s] == today[s] else 0.0
                result[s] += below + 0.0 * row[s]  # which is NaN unless it is finite
        for s in range(len(result)):
            result[s] /= days


def _delay(x: Table, days: int, out: Table) -> None:
    out[days - 1], out[days:] = np.nan, x[:-days]


def _delta(x: Table, days: int, out: Table) -> None:
    out[days - 1] = np.nan
    with np.errstate(all="ignore"):
        np.subtract(x[days:], x[:-days], out[days:])


KERNELS: dict[str, Callable[..., None]] = {
    "delay": _delay,
    "delta": _delta,
    "rolling_sum": partial(_sums, False),
    "rolling_mean": partial(_sums, True),
    "rolling_min": partial(_extremes, False),
    "rolling_max": partial(_extremes, True),
    "rolling_std": lambda x, days, out: _moments(False, x, x, days, out),
    "rolling_corr": partial(_moments, True),
    "rolling_rank": _rank,
}
"""Each writes `out` from row `days - 1` on. Tables have one shape, and `1 <= days <= len(out)`."""
